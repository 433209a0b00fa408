request: Vortex shedding behind a cylinder at Reynolds number 100 (Schäfer and Turek, 2D-2)
steps:
  - name: shedding
    problem:
      kind: navier_stokes
      geometry:
        shape: rectangle
        size: [2.2, 0.41]
        subtract: [{shape: disc, centre: [0.2, 0.2], radius: 0.05, name: cylinder}]
      density: 1
      viscosity: 0.001
      duration: 6
      conditions:
        - {at: left, velocity: ["4 * 1.5 y (0.41 - y) / 0.41^2 * min(10 t, 1)", 0]}
        - {at: right, outlet: true}
      outputs:
        # The factor is the diameter over the mean speed.
        - {name: strouhal, value: velocity_y, at: [0.4, 0.2], over_time: frequency, after: 4.5, times: 0.1}
      tolerance: 0.015
