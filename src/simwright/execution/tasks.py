"""What an executor is given, and what it gives back."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

EXIT = "exit.json"
"""Written by the process that runs a task: when it starts, and with a `status` when it ends."""
Interruption = Literal["timeout", "memory", "node_failure", "preemption", "lost", "cancelled", "refused"]


@dataclass(frozen=True)
class Task:
    ticket: str
    """Names this attempt. It is recorded before the task is submitted."""
    folder: Path
    stages: Sequence[Mapping[str, Any]]
    """Each has `module` and `arguments`, or `shell`."""
    mpi: bool
    cores: int | None
    """The most that it gains from."""
    memory: float
    brief: bool = False
    limits: Mapping[str, int] = field(default_factory=dict)
    """`minutes` and `megabytes`, where a repair has raised them."""

    def order(self, cores: int) -> dict[str, Any]:
        """What a worker needs to know."""
        return {
            "ticket": self.ticket,
            "folder": str(self.folder),
            "stages": self.stages,
            "mpi": self.mpi,
            "cores": cores,
        }

    def record(self) -> dict[str, Any]:
        """What the worker has noted of this attempt. It is empty if the attempt has not started."""
        try:
            record = json.loads((self.folder / EXIT).read_bytes())
            return dict(record) if record["ticket"] == self.ticket else {}
        except (OSError, ValueError, KeyError, TypeError):
            return {}


@dataclass(frozen=True)
class Exit:
    task: Task
    record: Mapping[str, Any]
    interruption: Interruption | None = None
    detail: str = ""
    more: Mapping[str, int] = field(default_factory=dict)
    """The higher limit that the cluster allows, after a time-out or a memory kill."""
    earlier: bool = False
    """It had ended before this driver started."""

    @property
    def status(self) -> int:
        """Minus the signal, if it was killed."""
        return int(self.record.get("status", 1))


class Executor(ABC):
    def rejoin(self, task: Task) -> bool:
        """Take over a task that an earlier driver submitted. False if it never was."""
        return False

    @abstractmethod
    def submit(self, task: Task) -> None:
        """Tasks start in this order, during `wait`."""

    @abstractmethod
    def wait(self) -> Exit | None:
        """A task that has ended, or None after a moment."""

    @abstractmethod
    def running(self) -> Mapping[str, str]:
        """The tickets of the tasks under way, each with where it runs."""

    def news(self) -> list[str]:
        """What the person should know of, each thing once."""
        return []

    def close(self) -> None:  # noqa: B027 (cluster jobs outlive their driver)
        """End what cannot go on without this driver."""
