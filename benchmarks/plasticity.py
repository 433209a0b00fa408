"""Crystal plasticity, as whole commands. Arguments: any of studies, damask, scaling."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from measure import REFERENCE, timed

DATA = REFERENCE.with_name("crystal_plasticity")
BOUNDS = "s0 (100-150 MPa), h0 (800-2500 MPa), ss (350-600 MPa) and a (1-3)"
CURVE, PEAKS = "case1_316L/SS316L_experiment.txt", "case4_zx31/published_basal_peaks.csv"
STUDIES = [
    (str(DATA / "case1_316L/deck"), [CURVE], ["rmse"]),
    (f"Calibrate {BOUNDS} of this deck", ["case1_316L/deck", CURVE], ["rmse", "s0", "undetermined"]),
    (f"Calibrate {BOUNDS} of 316L", [CURVE], ["rmse", "s0", "undetermined"]),
    (f"Calibrate {BOUNDS} of 316L by Bayesian optimisation in 60 runs", [CURVE], ["rmse", "s0", "undetermined"]),
    (str(DATA / "case2_copper/deck"), [], ["peak_100", "peak_110", "peak_111"]),
    ("Find the initial texture of copper compressed to a strain of 1", ["case3_inverse/target.json"], ["candidates"]),
    ("5 passes of this deck, half-width 10°", ["case4_zx31/deck", PEAKS], ["peak_0001_by_pass", "experimental_trend"]),
    ("Roll 1728 grains of ZX31 in 5 passes of 0.2, half-width 10°", [], ["peak_0001_by_pass", "tilt_0001_toward"]),
]


def run(request: object, *options: object) -> tuple[dict[str, Any], str, float, int]:
    output, seconds, peak = timed("run", str(request), "--json", *map(str, options))
    campaign = json.loads(output)
    return (
        {k: result["value"] for k, result in campaign["steps"][0]["results"].items()},
        campaign["verdict"],
        seconds,
        peak,
    )


def studies() -> None:
    for request, files, names in STUDIES:
        results, verdict, seconds, _ = run(request, *(word for file in files for word in ("--file", DATA / file)))
        print(f"{request[-60:]}: {seconds:.1f} s, {verdict}, {[results[name] for name in names]}", flush=True)


def damask() -> None:
    """Beside the real DAMASK, on one thread each."""
    for name in ("fcc_tension_16", "fcc_tension_32"):
        ours, verdict, seconds, _ = run(DATA / "damask" / name, "--cores", 1)
        with tempfile.TemporaryDirectory() as folder:
            # Through `run`, so that its own wall time is recorded apart from the checks that follow it.
            output, *_ = timed(
                "run",
                str(DATA / "damask" / name),
                "--engine",
                "damask",
                "--cores",
                "1",
                "--json",
                "--workspace",
                folder,
            )
            [theirs] = json.loads(output)["runs"]
            peer = json.loads(Path(theirs["folder"], "metadata.json").read_bytes())["wall_time_s"]
        gap = abs(np.divide(ours["stress"][1:], theirs["results"]["stress"]["value"][1:]) - 1).max()
        print(
            (
                f"{name}: {seconds:.1f} s, {verdict}; DAMASK {peer:.0f} s, {peer / seconds:.0f} times longer;"
                f" {gap:.2%} apart"
            ),
            flush=True,
        )


def scaling() -> None:
    requests = [f"Compress {count} copper grains to a strain of 0.3" for count in (1000, 10_000, 100_000)]
    for request in [*requests, "Tension of 200 copper grains on a 64^3 grid to 0.5%"]:
        _, verdict, seconds, peak = run(request)
        print(f"{request}: {seconds:.1f} s, {peak / 1e9:.2f} GB, {verdict}", flush=True)


PARTS = {"studies": studies, "damask": damask, "scaling": scaling}
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
