request: The natural frequencies of a cantilever
steps:
  - name: cantilever
    problem:
      kind: vibration
      geometry: {unit: m, shape: box, size: [1, 0.05, 0.02]}
      youngs_modulus: 210 GPa
      poisson_ratio: 0.3
      density: 7850 kg/m^3
      conditions: [{at: left, fixed: true}]
      modes: 4
      tolerance: 0.005
