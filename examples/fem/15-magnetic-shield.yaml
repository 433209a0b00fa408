request: A permeable tube in a uniform field
steps:
  - name: shield
    problem:
      kind: magnetostatics
      geometry:
        unit: m
        shape: disc
        radius: 50
        regions: [{shape: disc, radius: 1.2, name: tube}, {shape: disc, radius: 1, name: inside}]
      permeability: {body: 1, tube: 100, inside: 1}
      conditions: [{at: rim, applied_field: [1 T, 0]}]
      outputs: [{value: flux_density, at: [0, 0]}]
