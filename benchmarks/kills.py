"""Seeded `kill -9`s of a driver or a worker, each followed by `resume`. Arguments: how many, and the executors."""

import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import cluster
import survival

kills, executors = int(next(iter(sys.argv[1:]), 200)), sys.argv[2:] or ["local", "slurm"]
for executor in executors:
    with cluster.running() if executor == "slurm" else nullcontext():
        for _ in range(2):  # the first fills the caches, and would put most kills after the end
            with tempfile.TemporaryDirectory() as workspace:
                expected, seconds = survival.undisturbed(Path(workspace), executor)
        victims, spoilt = Counter[str](), 0
        for seed in count():
            with tempfile.TemporaryDirectory() as workspace:
                victim, faults = survival.trial(Path(workspace), executor, seed, expected, seconds)
            victims[victim] += 1
            spoilt += bool(faults)
            if faults:
                print(f"{executor}, seed {seed}, {victim}: {'; '.join(faults)}", flush=True)
            if victims["driver"] + victims["worker"] >= kills // len(executors):
                break
        print(f"{executor}: killed {dict(victims)}; with a fault: {spoilt}", flush=True)
