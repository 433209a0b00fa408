request: My finite-difference solver for a heated plate
steps:
  - name: plate
    problem:
      kind: script
      file: solve.py
      parameters: {k: 2}
      refine: {n: [16, 32, 64]}
      fields: u.npz
      equation: -k laplace(u) = 1
      conditions: [{at: all, value: 0}]
      outputs: [{max: u}, {integral: u}]
