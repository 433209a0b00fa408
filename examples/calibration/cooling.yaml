request: The convection coefficient of a quenched steel plate, from the temperature at its middle
steps:
  - name: plate
    problem:
      kind: heat
      geometry: {unit: m, shape: interval, size: 0.02}
      conductivity: 15 W/m/K
      density: 7900 kg/m^3
      specific_heat: 480 J/kg/K
      initial: 200 °C
      duration: 300 s
      conditions:
        - {at: left, insulated: true}
        - {at: right, convection: 100 W/m^2/K, ambient: 20 °C}
      outputs:
        - {name: middle, value: temperature, at: 0, over_time: curve}
      tolerance: 1.0e-3
    study:
      kind: calibrate
      fit: {convection: [200 W/m^2/K, 1000 W/m^2/K]}
      data: {file: cooling.csv, x: middle_time, y: middle}
