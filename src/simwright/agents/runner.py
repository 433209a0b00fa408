"""The Runner: executes a written folder, and records how."""

import hashlib
import json
import platform
import time
from collections.abc import Callable
from pathlib import Path

from simwright import __version__
from simwright.agents.architect import Job
from simwright.execution.local import LocalPool
from simwright.store.files import tail, write_atomically

METADATA = "metadata.json"


def execute(job: Job, native: Path, pool: LocalPool, threads: int, on_progress: Callable[[float], None]) -> int:
    """Returns the solver's exit status."""
    folder, problem, command = native.parent, job.setup.problem, job.engine.commands(native)[0]
    parameters = {name: problem.written(name) for name in (*job.setup.stated, *job.setup.assumed)}
    reported = 0.0

    def poll() -> None:
        nonlocal reported
        done = job.engine.progress(tail(folder / "run.log", 2048))
        if done is not None and done >= reported + 0.01:
            on_progress(reported := done)

    inputs = {native.name: hashlib.sha256(native.read_bytes()).hexdigest()}
    started = time.perf_counter()
    status = pool.execute(command, folder, threads, job.engine.cost(problem).memory, poll)
    metadata = {
        "simwright": __version__,
        "parameters": {"kind": problem.kind, **parameters},
        "engine": job.engine.name,
        "engine_version": job.engine.version(),
        "command": ["python", "-m", command.module, *command.arguments],
        "host": platform.node(),
        "mpi_ranks": 1,
        "threads": threads,
        "wall_time_s": round(time.perf_counter() - started, 3),
        "exit_status": status,
        "input_sha256": inputs,
        "seed": parameters.get("seed"),
    }
    write_atomically(folder / METADATA, json.dumps(metadata, indent=1))
    return status
