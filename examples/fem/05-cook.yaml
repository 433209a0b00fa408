request: Cook's membrane, compressible and nearly incompressible
steps:
  - name: compressible
    problem:
      kind: elasticity
      geometry: {shape: polygon, points: [[0, 0], [48, 44], [48, 60], [0, 44]]}
      youngs_modulus: 1
      poisson_ratio: 1/3
      plane: stress
      conditions: [{at: x = 0, fixed: true}, {at: x = 48, force: [0, 1]}]
      outputs:
        - {name: middle, value: displacement_y, at: [48, 52]}
        - {name: tip, value: displacement_y, at: [48, 60]}
      tolerance: 1.0e-3
  - name: incompressible
    problem:
      kind: elasticity
      geometry: {shape: polygon, points: [[0, 0], [48, 44], [48, 60], [0, 44]]}
      youngs_modulus: 250
      poisson_ratio: 0.4999
      plane: strain
      conditions: [{at: x = 0, fixed: true}, {at: x = 48, force: [0, 100]}]
      outputs: [{name: tip, value: displacement_y, at: [48, 60]}]
      tolerance: 1.0e-3
