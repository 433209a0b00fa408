request: Eigenvalues of an L-shape, for the Laplacian and for Maxwell's equations
steps:
  - name: laplacian
    problem:
      kind: helmholtz
      geometry: {shape: l_shape, origin: [-1, -1], size: [2, 2]}
      conditions: [{at: all, value: 0}]
      modes: 3
  - name: maxwell
    problem:
      kind: maxwell
      geometry: {shape: l_shape, origin: [-1, -1], size: [2, 2]}
      modes: 5
