"""Finding processes by a mark in their environment, which survives new sessions, MPI launchers and dead parents."""

import os
import time
from contextlib import suppress

import psutil

CAMPAIGN = "SIMWRIGHT_CAMPAIGN"
WORKER = "SIMWRIGHT_WORKER"


def marked(name: str, value: str) -> list[psutil.Process]:
    return [
        process
        for process in psutil.process_iter(["environ"], ad_value=None)
        if (process.info["environ"] or {}).get(name) == value and process.pid != os.getpid()
    ]


def end_marked(name: str, value: str) -> None:
    """Kill them, and whatever they start meanwhile."""
    deadline = time.monotonic() + 10
    while (found := marked(name, value)) and time.monotonic() < deadline:
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.01)
