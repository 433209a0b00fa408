request: A quarter of a plate with a hole in tension, wide and narrow
steps:
  - name: wide
    problem:
      kind: elasticity
      geometry: {unit: mm, shape: rectangle, size: [100, 100], subtract: [{shape: disc, radius: 1}]}
      material: steel
      conditions:
        - {at: left, displacement_x: 0}
        - {at: bottom, displacement_y: 0}
        - {at: right, traction: [1 MPa, 0]}
      outputs: [{value: stress_xx, at: [0, 1]}, {value: stress_yy, at: [1, 0]}]
      tolerance: 1.0e-3
  - name: narrow
    problem:
      kind: elasticity
      geometry: {unit: m, shape: rectangle, size: [1, 0.5], subtract: [{shape: disc, radius: 0.2}]}
      material: steel
      conditions:
        - {at: left, displacement_x: 0}
        - {at: bottom, displacement_y: 0}
        - {at: right, traction: [1 MPa, 0]}
      outputs: [{value: stress_xx, at: [0, 0.2]}, {value: stress_yy, at: [0.2, 0]}]
      tolerance: 1.0e-3
