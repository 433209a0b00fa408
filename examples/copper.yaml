# simwright run examples/copper.yaml
request: Grain growth in copper at three temperatures, from two random starts
steps:
  - name: growth
    problem: {kind: grain_growth, material: Cu, grains: 50, duration: 4 µs}
    study:
      kind: sweep
      vary:
        temperature: [150 °C, 200 °C, 250 °C]
        seed: [1, 2]
    outputs: [activation_energy]
