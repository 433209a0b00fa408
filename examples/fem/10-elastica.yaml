request: A slender cantilever under a tip load with P L^2 / EI = 2
steps:
  - name: elastica
    problem:
      kind: hyperelasticity
      geometry: {shape: rectangle, origin: [0, -0.005], size: [1, 0.01]}
      law: saint_venant_kirchhoff
      youngs_modulus: 1.2e+7
      poisson_ratio: 0
      conditions: [{at: left, fixed: true}, {at: right, force: [0, 2]}]
      outputs:
        - {name: deflection, value: displacement_y, at: [1, 0]}
        - {name: shortening, value: displacement_x, at: [1, 0], times: -1}
