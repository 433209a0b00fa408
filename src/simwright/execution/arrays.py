"""A job array as a folder under the campaign's `jobs/`. It is complete on disk before `sbatch` is called."""

import json
import os
import secrets
import shlex
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from simwright.execution import scheduler
from simwright.execution.local import WORKER_COMMAND, WORKER_VARIABLES
from simwright.execution.tasks import Task
from simwright.store.files import locked, tail, write_atomically
from simwright.store.settings import SlurmSettings

_ORDERS = "orders.json"


def load_modules(modules: Sequence[str]) -> list[str]:
    return [f"module load {shlex.join(modules)} || exit 1"] if modules else []


def _directive(option: str, value: object) -> str:
    """sbatch reads these lines itself: quotes group, and a backslash escapes."""
    text = str(value)
    if shlex.quote(text) != text:
        text = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return f"#SBATCH --{option}={text}"


def _script(options: Mapping[str, object], modules: Sequence[str]) -> str:
    lines = [
        "#!/bin/bash -l" if modules else "#!/bin/bash",  # `module` is a function of the login shell
        *(_directive(option, value) for option, value in options.items() if value is not None),
        "#SBATCH --no-requeue",
        *load_modules(modules),
        f"export {shlex.join(f'{name}={value}' for name, value in WORKER_VARIABLES.items())}",
        f'exec {shlex.join([*WORKER_COMMAND, _ORDERS])} "$SLURM_ARRAY_TASK_ID"',
    ]
    return "\n".join([*lines, ""])


@dataclass(frozen=True)
class Array:
    folder: Path
    elements: Sequence[Sequence[Mapping[str, Any]]]
    """The orders that each job works through."""
    limits: Mapping[str, int]

    @property
    def name(self) -> str:
        return f"simwright-{self.folder.name}"

    def was_accepted(self) -> bool:
        """Whether sbatch gave it an id, or one of its jobs has started."""
        return bool(tail(self.folder / "id").strip() or any(self.folder.glob("*.log")))

    def log(self, index: int) -> str:
        return tail(self.folder / f"{index}.log", 4096)

    @classmethod
    def submit(
        cls,
        campaign: Path,
        groups: Sequence[Sequence[Task]],
        cores: int,
        limits: Mapping[str, int],
        site: SlurmSettings,
    ) -> Self:
        """Each group of tasks becomes one job."""
        home = campaign / "jobs"
        home.mkdir(exist_ok=True)
        folder = home / f"{len(list(home.iterdir())) + 1:04d}-{secrets.token_hex(4)}"
        elements = [
            [task.order(cores) | {"folder": os.path.relpath(task.folder, folder)} for task in group] for group in groups
        ]
        array, mpi = cls(folder, elements, limits), groups[0][0].mpi
        options = {
            "job-name": array.name,
            "array": f"0-{len(groups) - 1}",
            "partition": site.partition,
            "account": site.account,
            "ntasks": cores if mpi else 1,
            "cpus-per-task": 1 if mpi else cores,
            "time": limits.get("minutes"),
            "mem": f"{limits['megabytes']}M" if "megabytes" in limits else None,
        }
        folder.mkdir()
        write_atomically(folder / "job.sh", _script(options, site.modules))
        write_atomically(folder / _ORDERS, json.dumps({"home": str(campaign), "limits": limits, "elements": elements}))
        # Slurm expands % in the whole path of a log, and does not where the path has a backslash.
        output = f"{str(folder).replace('%', '%%')}/%a.log" if "\\" not in str(folder) else os.devnull
        # sbatch itself holds the lock and writes the id, so that a driver's death in mid-call loses nothing.
        with locked(folder / ".lock") as lock, (folder / "id").open("w") as id_file:
            scheduler.call(
                *("sbatch", "--parsable", f"--job-name={array.name}", f"--output={output}", *site.options, "job.sh"),
                cwd=folder,
                stdout=id_file,
                pass_fds=[lock],
            )
        return array

    @classmethod
    def all_of(cls, campaign: Path) -> list[Self]:
        """Oldest first. A copy of a campaign does not own the original's jobs."""
        found = []
        for path in sorted(campaign.glob(f"jobs/*/{_ORDERS}")):
            with locked(path.with_name(".lock"), wait=600):
                stored = json.loads(path.read_bytes())
            if stored["home"] == str(campaign) or not Path(stored["home"], path.relative_to(campaign)).exists():
                found.append(cls(path.parent, stored["elements"], stored["limits"]))
        return found


def cancel_jobs(campaign: Path) -> None:
    """End the campaign's jobs, waiting ones too, and see them gone."""
    arrays = Array.all_of(campaign)
    if not arrays or not shutil.which("squeue"):
        return
    while live := [job.id for job in scheduler.queue([array.name for array in arrays]).values() if not job.ended]:
        scheduler.cancel(sorted({job.partition("_")[0] for job in live}))
        time.sleep(0.3)
    for array in arrays:
        (array.folder / _ORDERS).rename(array.folder / "cancelled.json")
