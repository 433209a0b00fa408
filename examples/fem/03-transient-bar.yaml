request: NAFEMS T3, a bar whose end temperature swings
steps:
  - name: bar
    problem:
      kind: heat
      geometry: {unit: m, shape: interval, size: 0.1}
      conductivity: 35 W/m/K
      density: 7200 kg/m^3
      specific_heat: 440.5 J/kg/K
      initial: 0 °C
      duration: 32 s
      conditions:
        - {at: left, temperature: 0 °C}
        - {at: right, temperature: 100 sin(pi t / 40) °C}
      outputs:
        - {value: temperature, at: 0.08}
        - {name: history, value: temperature, at: 0.08, over_time: curve}
      tolerance: 1.0e-3
