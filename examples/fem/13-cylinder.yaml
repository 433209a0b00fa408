request: Steady flow past a cylinder in a channel (Schäfer and Turek, 2D-1)
steps:
  - name: cylinder
    problem:
      kind: navier_stokes
      geometry:
        shape: rectangle
        size: [2.2, 0.41]
        subtract: [{shape: disc, centre: [0.2, 0.2], radius: 0.05, name: cylinder}]
      density: 1
      viscosity: 0.001
      conditions:
        - {at: left, velocity: [4 * 0.3 y (0.41 - y) / 0.41^2, 0]}
        - {at: right, outlet: true}
      outputs:
        # The factor is 2 / (mean speed^2 x diameter).
        - {name: drag_coefficient, flux: drag, at: cylinder, times: 500}
        - {name: lift_coefficient, flux: lift, at: cylinder, times: 500}
        - {name: pressure_front, value: pressure, at: [0.15, 0.2]}
        - {name: pressure_back, value: pressure, at: [0.25, 0.2]}
