"""Time and memory against the number of grains, at one grain size: python benchmarks/scaling.py"""

from measure import run_simwright

for request in ("{} grains of 150 nm at 500 K", "{} grains of 200 nm at 400 K in 3D"):
    before = None
    for grains in (10, 100) if "3D" in request else (100, 1000, 10000):
        campaign, seconds, peak = run_simwright(f"grain growth, {request.format(grains)}")
        ratios = f"  ({seconds / before[0]:.1f}x time, {peak / before[1]:.1f}x memory)" if before else ""
        print(
            f"{request.format(grains)}: {campaign['verdict']}, {seconds:.1f} s, {peak / 1e9:.2f} GB{ratios}", flush=True
        )
        before = seconds, peak
