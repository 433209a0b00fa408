request: A quarter of a cylinder pressed on a rigid plane with 1000 N/mm in all
steps:
  - name: hertz
    problem:
      kind: contact
      geometry: {unit: mm, shape: disc, centre: [0, 10], radius: 10, intersect: [{shape: rectangle, origin: [0, -1], size: [11, 11]}]}
      youngs_modulus: 210 GPa
      poisson_ratio: 0.3
      plane: strain
      conditions:
        - {at: left, displacement_x: 0}
        - {at: top, force: [0, -500 N/mm]}
        - {at: rim, gap: y mm}
      outputs:
        - {name: peak_pressure, max: contact_pressure, at: rim}
        - {name: half_width, integral: touching, at: rim}
      tolerance: 0.01
