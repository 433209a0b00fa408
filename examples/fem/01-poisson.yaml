request: Poisson's equation on the unit square
steps:
  - name: poisson
    problem:
      kind: poisson
      geometry: {shape: rectangle, size: [1, 1]}
      source: 1
      conditions: [{at: all, value: 0}]
      outputs: [{name: centre, value: u, at: [0.5, 0.5]}, {integral: u}]
      tolerance: 1.0e-6
