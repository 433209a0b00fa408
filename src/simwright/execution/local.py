"""The local executor: it shares this machine's cores and memory between runs, and keeps workers warm."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from simwright.core.engine import Command

_POLL_SECONDS = 0.25


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_memory() -> int:
    """Bytes that runs may take together: most of the machine's, or of its container's."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return int(0.8 * min(limits))


class Stopped(Exception):
    """The pool was closed while a run was waiting or under way."""


class LocalPool:
    def __init__(self, cores: int | None = None) -> None:
        self.cores = min(cores or usable_cores(), usable_cores())
        self._memory = self._free_memory = usable_memory()
        self._change = threading.Condition()
        self._idle: list[subprocess.Popen[str]] = []
        self._workers: list[subprocess.Popen[str]] = []
        self._replies = ThreadPoolExecutor(self.cores)
        self._closed = False

    def share(self, runs: int, memory: float) -> tuple[int, int]:
        """How many of these runs to have under way at once, and the threads for each."""
        at_once = max(1, min(runs, self.cores, int(self._memory / max(memory, 1))))
        return at_once, self.cores // at_once

    @contextmanager
    def _worker(self, memory: float) -> Iterator["subprocess.Popen[str]"]:
        needed = min(int(memory), self._memory)
        with self._change:
            self._change.wait_for(lambda: self._closed or self._free_memory >= needed)
            if self._closed:
                raise Stopped
            self._free_memory -= needed
            worker = self._idle.pop() if self._idle else self._start()
        try:
            yield worker
        finally:
            with self._change:
                self._free_memory += needed
                if worker.poll() is None:
                    self._idle.append(worker)
                self._change.notify_all()

    def _start(self) -> "subprocess.Popen[str]":
        worker = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "simwright.execution.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"},
            start_new_session=True,  # Ctrl-C goes to the driver, which decides
        )
        self._workers.append(worker)
        return worker

    def execute(self, command: Command, folder: Path, threads: int, memory: float, poll: Callable[[], None]) -> int:
        """Run to the end, with the output in `run.log`, and return the exit status (minus the signal, if killed)."""
        job = {"folder": str(folder), "module": command.module, "arguments": command.arguments, "threads": threads}
        with self._worker(memory) as worker:
            assert worker.stdin and worker.stdout
            with suppress(BrokenPipeError):
                print(json.dumps(job), file=worker.stdin, flush=True)
            reply = self._replies.submit(worker.stdout.readline)
            while not wait([reply], _POLL_SECONDS).done:
                poll()
            status = int(reply.result() or worker.wait())
        if self._closed:
            raise Stopped
        return status

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()
        for worker in self._workers:
            worker.kill()
        self._replies.shutdown()
        for worker in self._workers:
            with suppress(OSError), worker:
                pass
