"""The copper benchmark beside a plain NumPy solver, and the cost of small commands: python benchmarks/copper.py"""

import csv
import math
import statistics
import tempfile
import time

import numpy as np
from measure import REFERENCE, run_simwright, timed

REQUEST = "Grain growth in copper at 300, 450, 600 and 750 K, 15 grains, 4000 ns; fit the activation energy"
REDUCED_MOBILITY = (0.242185, 4.69991, 20.7043, 50.4015)  # nm²/ns


def numpy_baseline(timed_steps: int = 400) -> tuple[float, int]:
    """Seconds a step and steps needed for 15 dense fields on 256², 5-point forward Euler at 0.8 of its limit."""
    n, stiffness = 256, 8 / 14**2
    h = 1000 / n
    step = 0.8 * 2 / (8 / h**2 + 2 * stiffness)
    centres = np.random.RandomState(42).random_sample((15, 3))[:, :2] * 1000
    offsets = abs((np.indices((n, n)) + 0.5) * h - centres[:, :, None, None])
    nearest = (np.minimum(offsets, 1000 - offsets) ** 2).sum(axis=1).argmin(axis=0)
    eta = (nearest == np.arange(15)[:, None, None]).astype(float)
    started = time.perf_counter()
    for _ in range(timed_steps):
        around = np.roll(eta, 1, 1) + np.roll(eta, -1, 1) + np.roll(eta, 1, 2) + np.roll(eta, -1, 2)
        squares = eta * eta
        eta += step * ((around - 4 * eta) / h**2 - stiffness * eta * (3 * squares.sum(axis=0) - 1 - 2 * squares))
    return (time.perf_counter() - started) / timed_steps, math.ceil(4000 * sum(REDUCED_MOBILITY) / step)


def median_seconds(*arguments: str) -> float:
    return statistics.median(timed(*arguments)[1] for _ in range(5))


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        campaign, first, _ = run_simwright(REQUEST, {"NUMBA_CACHE_DIR": cache, "MPLCONFIGDIR": cache})
    warm = median_seconds("run", REQUEST)
    per_step, steps = numpy_baseline()
    print(f"whole command: {warm:.2f} s; with empty caches {first:.1f} s")
    print(
        f"plain NumPy: {1e3 * per_step:.2f} ms x {steps} steps = {per_step * steps:.0f} s, or"
        f" {per_step * steps / warm:.0f}x"
    )
    print(f"--help: {median_seconds('--help'):.2f} s; plan: {median_seconds('plan', REQUEST):.2f} s")
    print(f"refusal: {median_seconds('run', '3D grain growth of a million grains in a 100 µm box'):.2f} s")

    results = campaign["steps"][0]["results"]
    print(campaign["verdict"], {name: result["value"] for name, result in results.items()})
    print("grains left:", [run["results"]["final_grains"]["value"] for run in campaign["runs"]])
    with (REFERENCE / "copper/cu15_vanishing_tau.csv").open() as file:
        expected = [float(row["grid384"]) for row in csv.DictReader(file)]
    for run, mobility in zip(campaign["runs"][1:], REDUCED_MOBILITY[1:], strict=True):
        tau = np.array(run["results"]["vanishing_times"]["value"]) * mobility
        print(f"{run['id']}: vanishing times within {abs(tau / expected[: len(tau)] - 1).max():.1%} of the 384² grid")
    circle = run_simwright("a circular copper grain of radius 300 nm")[0]["runs"][0]["results"]
    print(f"circle: rate {circle['coarsening_rate']['value'] / (-8 * REDUCED_MOBILITY[1]):.4f} of theory")


if __name__ == "__main__":
    main()
