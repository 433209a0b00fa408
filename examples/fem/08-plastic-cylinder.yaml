request: A quarter of a thick, perfectly plastic cylinder under pressure
steps:
  - name: cylinder
    problem:
      kind: plasticity
      geometry:
        unit: mm
        shape: disc
        radius: 200
        subtract: [{shape: disc, radius: 100, name: bore}]
        intersect: [{shape: rectangle, size: [300, 300]}]
      youngs_modulus: 210 GPa
      poisson_ratio: 0.3
      yield_stress: 240 MPa
      outputs: [{value: displacement_x, at: [200, 0]}]
    study:
      kind: sweep
      vary:
        conditions:
          - [{at: left, displacement_x: 0}, {at: bottom, displacement_y: 0}, {at: bore, pressure: 100 MPa}]
          - [{at: left, displacement_x: 0}, {at: bottom, displacement_y: 0}, {at: bore, pressure: 150 MPa}]
          - [{at: left, displacement_x: 0}, {at: bottom, displacement_y: 0}, {at: bore, pressure: 180 MPa}]
