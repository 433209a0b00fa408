request: A Turing pattern of the Schnakenberg model
steps:
  - name: turing
    problem:
      kind: reaction_diffusion
      geometry: {shape: interval, size: 1}
      constants: {a: 0.1, b: 0.9, g: 1000}
      diffusivity: {u: 1, v: 10}
      reactions: {u: g (a - u + u^2 v), v: g (b - u^2 v)}
      initial: {u: 1 + 0.001 noise(1), v: 0.9 + 0.001 noise(2)}
      duration: 0.24
      outputs: [{max: u}, {min: u}, {name: profile, line: u, at: [0, 1]}]
      tolerance: 0.01
