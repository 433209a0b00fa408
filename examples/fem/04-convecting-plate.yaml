request: NAFEMS T4, a plate with convection
steps:
  - name: plate
    problem:
      kind: heat
      geometry: {unit: m, shape: rectangle, size: [0.6, 1]}
      conductivity: 52 W/m/K
      conditions:
        - {at: bottom, temperature: 100 °C}
        - {at: left, insulated: true}
        - {at: [right, top], convection: 750 W/m^2/K, ambient: 0 °C}
      outputs: [{value: temperature, at: [0.6, 0.2]}, {flux: heat, at: bottom}]
