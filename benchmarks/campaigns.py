"""What the machinery around the solvers costs. Arguments: any of sweep, slurm, list, output, cores."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from measure import COMMAND

TESTS = Path(__file__).resolve().parents[1] / "tests"
GRAINS = {"kind": "grain_growth", "grains": 5, "size": "300 nm", "duration": "500 ns"}
SQUARE = {"geometry": {"shape": "rectangle", "size": [1, 1]}, "conditions": [{"at": "all", "value": 0}]}
SWEEPS = {
    "grain growth": (GRAINS, {"temperature": [f"{400 + i / 10} K" for i in range(1000)]}),
    "Poisson": ({"kind": "poisson", **SQUARE, "outputs": [{"integral": "u"}]}, {"source": list(range(1, 1001))}),
}


def simwright(workspace: Path, *arguments: object) -> tuple[Any, float]:
    started = time.perf_counter()
    done = subprocess.run([COMMAND, *map(str, arguments), "--workspace", workspace], capture_output=True)
    seconds = time.perf_counter() - started
    return json.loads(done.stdout) if "--json" in arguments else None, seconds


def run(workspace: Path, problem: dict, vary: dict, *options: object) -> tuple[Any, float]:
    step = {"name": "step", "problem": problem, "study": {"kind": "sweep", "vary": vary}}
    (workspace / "plan.json").write_text(json.dumps({"steps": [step]}))
    return simwright(workspace, "run", workspace / "plan.json", "--json", *options)


def sweep(workspace: Path) -> None:
    """On one core, so that nothing is hidden behind a solver that runs meanwhile."""
    for name, (problem, vary) in SWEEPS.items():
        campaign, seconds = run(workspace, problem, vary, "--cores", 1)
        records = [json.loads(Path(each["folder"], "metadata.json").read_bytes()) for each in campaign["runs"]]
        solver = sum(record["wall_time_s"] for record in records)
        print(
            f"1,000 runs of {name}, {campaign['verdict']}: {solver:.1f} ms a run in the solver,"
            f" {seconds - solver:.1f} more"
        )


def slurm(workspace: Path) -> None:
    sys.path.insert(0, str(TESTS))
    import cluster

    with cluster.running() as home:
        campaign, seconds = run(workspace, *SWEEPS["grain growth"], "--executor", "slurm")
        calls = len((home / "sbatch.log").read_text().splitlines())
    print(f"1,000 runs on Slurm, {campaign['status']}: {seconds:.0f} s, {calls} calls of sbatch")


def history(workspace: Path) -> None:
    folder = Path(simwright(workspace, "run", TESTS.parent / "examples/copper.yaml", "--json")[0]["folder"])
    for number in range(4999):
        (copy := folder.with_name(f"{folder.name}-{number}")).mkdir()
        for name in ("campaign.json", "plan.yaml", "findings.txt"):
            shutil.copyfile(folder / name, copy / name)
    for arguments in ([], ["--json"], ["--verdict", "refuted"], ["copper"], ["nowhere"], ["pinning"]):
        print(f"list {' '.join(arguments)}, 5,000 campaigns: {simwright(workspace, 'list', *arguments)[1]:.2f} s")


def output(workspace: Path) -> None:
    sys.path.insert(0, str(TESTS / "toy"))
    import simwright

    for size in (1, 10**9):
        step = {"name": "loud", "problem": {"kind": "square", "first": f"yes 'iteration (50%)' | head -c {size}"}}
        simwright.run(simwright.Plan.model_validate({"steps": [step]}), workspace=workspace)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"A solver that prints {size:,} bytes: the driver's peak is {peak:.0f} MB")


def cores(workspace: Path) -> None:
    problem = {"kind": "polycrystal", "grains": 40_000, "loading": "compression", "strain": 1}
    # `--cores 1` alone is not serial: the driver would check one run on another core while the next is solved.
    usable, seconds = sorted(os.sched_getaffinity(0)), []
    for count in (1, 2):
        os.sched_setaffinity(0, usable[:count])
        seconds.append(run(workspace, problem, {"seed": [1, 2, 3, 4]})[1])
    os.sched_setaffinity(0, usable)
    serial, parallel = seconds
    print(f"Four runs: {serial:.1f} s on one core, {parallel:.1f} s on two, {serial / parallel:.2f} times faster")


PARTS = {"output": output, "sweep": sweep, "slurm": slurm, "list": history, "cores": cores}
for part in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[part](Path(scratch))
