"""The local executor: it shares this machine's cores and memory between runs, and keeps workers warm."""

import json
import os
import secrets
import selectors
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path

import psutil

from simwright.execution.processes import CAMPAIGN, WORKER, end_marked
from simwright.execution.tasks import Executor, Exit, Task
from simwright.store.secrets import without_secrets

WORKER_COMMAND = (sys.executable, "-P", "-u", "-m", "simwright.execution.worker")
WORKER_VARIABLES = {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
_POLL_SECONDS = 0.2


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_memory() -> int:
    """Bytes that runs may take together: most of the machine's, or of its container's."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return int(0.8 * min(limits))


class _Worker:
    def __init__(self, campaign: Path) -> None:
        self.mark, self.has_children = secrets.token_hex(8), False
        self.process = subprocess.Popen(
            WORKER_COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=without_secrets(os.environ) | WORKER_VARIABLES | {CAMPAIGN: str(campaign), WORKER: self.mark},
            start_new_session=True,  # Ctrl-C goes to the driver, which decides
        )
        assert self.process.stdin and self.process.stdout
        self.orders, self.replies = self.process.stdin, self.process.stdout

    def start(self, task: Task, cores: int) -> None:
        self.has_children |= any("shell" in stage for stage in task.stages)
        with suppress(BrokenPipeError):
            self.orders.write(json.dumps(task.order(cores)).encode() + b"\n")

    def end(self) -> int:
        with self.process:
            self.process.kill()
        if self.has_children:
            end_marked(WORKER, self.mark)
        return self.process.returncode


class LocalPool(Executor):
    def __init__(self, campaign: Path, cores: int | None = None) -> None:
        self._campaign, self._asked = campaign, cores is not None
        self._cores, self._memory = min(cores or usable_cores(), usable_cores()), usable_memory()
        self._queue: deque[Task] = deque()
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, tuple[Task, int]] = {}
        self._replies = selectors.DefaultSelector()

    def submit(self, task: Task) -> None:
        self._queue.append(task)

    def running(self) -> dict[str, str]:
        return {task.ticket: f"{cores} {'cores' if cores > 1 else 'core'}" for task, cores in self._busy.values()}

    def _fill(self, spare: int) -> None:
        while self._queue:
            task, free = self._queue[0], self._cores - sum(cores for _, cores in self._busy.values())
            room = self._memory - sum(each.memory for each, _ in self._busy.values())
            if free <= spare or (self._busy and task.memory > room):
                return
            at_once = max(1, min(len(self._queue), free, int(room / max(task.memory, 1))))
            cores = free // at_once if self._asked else min(free // at_once, task.cores or free)
            worker = self._idle.pop() if self._idle else _Worker(self._campaign)
            if worker.process.poll() is not None:
                worker.end()
                continue
            self._busy[worker] = self._queue.popleft(), cores
            self._replies.register(worker.replies, selectors.EVENT_READ, worker)
            worker.start(task, cores)

    def _collect(self, worker: _Worker) -> Exit:
        self._replies.unregister(worker.replies)
        task, _ = self._busy.pop(worker)
        if worker.replies.read(1):
            self._idle.append(worker)
            return Exit(task, task.record())
        return Exit(task, {"status": worker.end() or 1} | task.record())

    def wait(self) -> Exit | None:
        self._fill(spare=0)
        ready = self._replies.select(_POLL_SECONDS)
        if not ready:
            return None
        ended = self._collect(ready[0][0].data)
        # One core is left to the driver, which now reads this run's output.
        self._fill(spare=1)
        return ended

    def close(self) -> None:
        for worker in [*self._idle, *self._busy]:
            worker.end()
        self._replies.close()
