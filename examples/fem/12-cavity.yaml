request: The lid-driven cavity at Reynolds numbers 100 and 1000
steps:
  - name: cavity
    problem:
      kind: navier_stokes
      geometry: {shape: rectangle, size: [1, 1]}
      density: 1
      conditions: [{at: top, velocity: [1, 0]}]
      outputs:
        - {name: u_middle, value: velocity_x, at: [0.5, 0.4531]}
        - {name: u_low, value: velocity_x, at: [0.5, 0.1719]}
    study: {kind: sweep, vary: {viscosity: [0.01, 0.001]}}
