request: NAFEMS LE1, an elliptic membrane
steps:
  - name: membrane
    problem:
      kind: elasticity
      geometry:
        unit: m
        shape: ellipse
        radii: [3.25, 2.75]
        subtract: [{shape: ellipse, radii: [2, 1]}]
        intersect: [{shape: rectangle, size: [4, 4]}]
      youngs_modulus: 210 GPa
      poisson_ratio: 0.3
      plane: stress
      conditions:
        - {at: left, displacement_x: 0}
        - {at: bottom, displacement_y: 0}
        - {at: rim, pressure: -10 MPa}
      outputs: [{value: stress_yy, at: [2, 0]}]
      tolerance: 1.0e-3
