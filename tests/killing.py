"""Runs an embedded solver as its own process, and kills it."""

import os
import subprocess
import sys
import time

from simwright.toolkit.checkpoints import CHECKPOINT

CONTINUED = "Continuing from the checkpoint at "


def write_input(request, folder):
    command = [sys.executable, "-m", "simwright", "plan", str(request), "--write", str(folder)]
    subprocess.run(command, check=True, capture_output=True)


def start(command, folder, seconds, threads=1):
    settings = {"SIMWRIGHT_CHECKPOINT_SECONDS": str(seconds), "SIMWRIGHT_THREADS": str(threads)}
    environment = os.environ | settings | {"OPENBLAS_NUM_THREADS": "1"}
    arguments = [sys.executable, "-u", "-m", *command]
    return subprocess.Popen(arguments, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def finish(command, folder, threads=1):
    """The log of a run to the end."""
    with start(command, folder, 1e6, threads) as solver:
        log = solver.communicate()[0]
    assert solver.returncode == 0, log
    return log


def saved(folder):
    """The bytes of the checkpoint, or None."""
    try:
        return (folder / CHECKPOINT).read_bytes()
    except FileNotFoundError:
        return None


def kill(command, folder, when=lambda: True):
    """Kill the solver once it has written a checkpoint of its own, and `when` holds."""
    earlier = saved(folder)
    with start(command, folder, 0) as solver:
        try:
            while saved(folder) in (None, earlier) or not when():
                assert solver.poll() is None, "it ended before it could be killed"
                time.sleep(0.002)
        finally:
            solver.kill()
        return solver.communicate()[0]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
