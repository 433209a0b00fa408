"""Time the finite-element examples, a Poisson problem of a million unknowns, and the cost over the bare script."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import run_simwright, timed

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/fem"
LARGE = {
    "kind": "poisson",
    "geometry": {"shape": "rectangle", "size": [1, 1]},
    "source": 1,
    "conditions": [{"at": "all", "value": 0}],
    "outputs": [{"value": "u", "at": [0.5, 0.5]}],
    "order": 1,
    "mesh_size": 0.001,
}


def bare_seconds(plan: Path) -> float:
    """The plan's scripts, run one after another by Python alone."""
    with tempfile.TemporaryDirectory() as folder:
        timed("plan", str(plan), "--write", folder)
        started = time.perf_counter()
        for script in Path(folder).rglob("model.py"):
            subprocess.run([sys.executable, script.name], cwd=script.parent, check=True, capture_output=True)
        return time.perf_counter() - started


def main(only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "million.json")
        large.write_text(json.dumps({"steps": [{"name": "large", "problem": LARGE}]}))
        for plan in [*sorted(EXAMPLES.glob("*.yaml")), large]:
            if only and not plan.stem.startswith(tuple(only)):
                continue
            campaign, seconds, peak = run_simwright(str(plan))
            unknowns = max(run["results"]["unknowns"]["value"] for run in campaign["runs"])
            line = (
                f"{plan.stem:28} {campaign['verdict']:10} {seconds:6.1f} s {peak / 1e9:5.2f} GB {unknowns:9,} unknowns"
            )
            print(
                line + (f"  {seconds - bare_seconds(plan):+.1f} s over the script" if seconds < 4 else ""), flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])
