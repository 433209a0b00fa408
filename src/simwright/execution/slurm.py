"""The Slurm executor, for a login node that shares its files with the cluster."""

import math
import re
import time
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from simwright.execution import scheduler
from simwright.execution.arrays import Array
from simwright.execution.scheduler import Queued, SlurmError
from simwright.execution.tasks import Executor, Exit, Interruption, Task
from simwright.store.settings import SlurmSettings

# By Slurm's state, or by its words in the job's log, which remain when the queue has forgotten the job.
_INTERRUPTIONS: dict[Interruption, str] = {
    "memory": r"^OUT_OF_MEMORY|(?i:exceeded (job|step) memory limit|exceeded memory limit|oom[-_]kill)",
    "timeout": r"^TIMEOUT|^DEADLINE|DUE TO TIME LIMIT",
    "node_failure": r"^NODE_FAIL|^BOOT_FAIL|DUE TO NODE FAILURE",
    "preemption": r"^PREEMPTED|DUE TO PREEMPTION",
    "cancelled": r"^CANCELLED|\*\*\* JOB .* CANCELLED AT",
}
_NEVER_STARTS = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|PerJob|MaxMemPerLimit|BadConstraints|Invalid(Account|QOS)"
)
_JOBS_BEFORE_SHARING, _RUNS_A_JOB = 16, 25
_FILE_LAG_SECONDS = 10  # a shared file system may show a job's last file only after Slurm shows its end


@dataclass
class _Job:
    array: Array
    index: int
    tasks: list[Task] = field(default_factory=list)
    seen: Queued | None = None
    earlier: bool = False
    ended_at: float | None = None
    refusal: str = ""


def interruption(state: str, log: str) -> Interruption | None:
    return next((kind for kind, signal in _INTERRUPTIONS.items() if re.search(signal, f"{state}\n{log}")), None)


class Slurm(Executor):
    def __init__(self, campaign: Path, cores: int | None, site: SlurmSettings) -> None:
        self._campaign, self._cores, self._site = campaign, cores, site
        self._ceiling = scheduler.ceiling(site)
        self._waiting: list[Task] = []
        self._jobs: dict[tuple[str, int], _Job] = {}
        self._ended: deque[Exit] = deque()
        self._news: dict[str, bool] = {}
        self._next_poll = self._last_change = time.monotonic()
        arrays = Array.all_of(campaign)
        self._found = scheduler.queue([array.name for array in arrays])
        known = {name for name, _ in self._found}
        self._submitted = {
            order["ticket"]: (array, index)
            for array in arrays
            if array.name in known or array.was_accepted()
            for index, orders in enumerate(array.elements)
            for order in orders
        }

    def rejoin(self, task: Task) -> bool:
        if task.ticket not in self._submitted:
            return False
        array, index = self._submitted[task.ticket]
        seen = self._found.get((array.name, index))
        job = _Job(array, index, seen=seen, earlier=not seen or seen.ended)
        self._jobs.setdefault((array.name, index), job).tasks.append(task)
        return True

    def submit(self, task: Task) -> None:
        self._waiting.append(task)

    def running(self) -> dict[str, str]:
        live = [(job.seen.id, job.tasks) for job in self._jobs.values() if job.seen and job.seen.state == "RUNNING"]
        return {task.ticket: f"Slurm job {id}" for id, tasks in live for task in tasks}

    def news(self) -> list[str]:
        fresh = [text for text, told in self._news.items() if not told]
        self._news = dict.fromkeys(self._news, True)
        return fresh

    def wait(self) -> Exit | None:
        if not self._ended:
            self._send()
            if time.monotonic() >= self._next_poll:
                self._poll()
        if self._ended:
            return self._ended.popleft()
        time.sleep(0.1)
        return None

    def _limits(self, task: Task) -> dict[str, int]:
        site, ceiling = self._site, self._ceiling
        limits = {"minutes": site.time} if site.time else {}
        if isinstance(site.memory, int):
            limits["megabytes"] = site.memory
        elif site.memory is None and ceiling.counts_memory:
            # In powers of two, so that the runs of a sweep fall into few arrays.
            estimate = 2 ** math.ceil(math.log2(max(1.25 * task.memory / 2**20, 1024)))
            limits["megabytes"] = min(estimate, ceiling.megabytes or estimate)
        return limits | dict(task.limits)

    def _send(self) -> None:
        room = self._site.max_jobs - len(self._jobs)
        if not self._waiting or room < min(len(self._waiting), self._site.max_jobs / 2):
            return
        alike: dict[tuple, list[Task]] = defaultdict(list)
        for task in self._waiting:
            cores = self._cores or min(self._site.cores, task.cores or self._site.cores)
            alike[cores, tuple(self._limits(task).items()), task.mpi, task.brief and not task.limits].append(task)
        self._waiting = []
        for (cores, limits, _, brief), tasks in alike.items():
            size = min(math.ceil(len(tasks) / _JOBS_BEFORE_SHARING), _RUNS_A_JOB) if brief else 1
            groups = [tasks[start : start + size] for start in range(0, len(tasks), size)][:room]
            self._waiting += tasks[size * len(groups) :]
            if groups:
                array, room = Array.submit(self._campaign, groups, cores, dict(limits), self._site), room - len(groups)
                self._jobs |= {(array.name, index): _Job(array, index, group) for index, group in enumerate(groups)}
                self._news[f"Submitted the job array {array.name}. Runs in it: {sum(map(len, groups))}."] = False
                self._last_change = time.monotonic()
                self._next_poll = self._last_change + 0.5

    def _poll(self) -> None:
        """One squeue for all jobs, and ever more seldom while nothing changes."""
        now = time.monotonic()
        self._next_poll = now + min(max((now - self._last_change) / 10, 0.5), 30)
        try:
            found = scheduler.queue({name for name, _ in self._jobs})
        except SlurmError as error:
            self._news.setdefault(f"Slurm does not answer, and will be asked again: {error}", False)
            return
        hopeless = []
        for place, job in list(self._jobs.items()):
            seen = found.get(place)
            if seen and seen.state == "PENDING" and _NEVER_STARTS.search(seen.reason):
                job.refusal = (
                    f"Slurm would never start job {seen.id} ({seen.reason}). Check the time, memory and cores."
                )
                hopeless.append(seen.id)
            if seen and not seen.ended:
                job.seen = seen
            elif self._settle(job, seen.state if seen else "", seen.id if seen else job.seen.id if job.seen else ""):
                del self._jobs[place]
                self._last_change = now
        scheduler.cancel(hopeless)

    def _settle(self, job: _Job, state: str, id: str) -> bool:
        """Turn a job that has ended into exits, unless its files may still be on their way."""
        records, log = [task.record() for task in job.tasks], job.array.log(job.index)
        cause = "refused" if job.refusal else interruption(state, log)
        job.seen, job.ended_at = None, job.ended_at or time.monotonic()
        unexplained = not cause and state != "FAILED" and not all("status" in record for record in records)
        if unexplained and not job.earlier and time.monotonic() < job.ended_at + _FILE_LAG_SECONDS:
            return False
        detail = job.refusal or log.strip().rpartition("\n")[2][:300] or f"Slurm's state: {state or 'forgotten'}"
        for task, record in zip(job.tasks, records, strict=True):
            if not record and any(records) and cause != "cancelled":
                self._waiting.append(task)  # it shared a job that ended before its turn
                continue
            ended = None if record.get("status") == 0 else cause or (None if "status" in record else "lost")
            more = self._more(ended, job.array.limits, task)
            self._ended.append(Exit(task, record | {"slurm_job": id}, ended, detail, more, job.earlier))
        return True

    def _more(self, cause: Interruption | None, had: Mapping[str, int], task: Task) -> dict[str, int]:
        if cause == "timeout":
            name, most = "minutes", self._ceiling.minutes
            # Without a limit of ours, the job had the partition's default, which Slurm does not tell.
            wanted = 2 * had[name] if name in had else most or 1440
        elif cause == "memory":
            name, most = "megabytes", self._ceiling.megabytes
            wanted = max(2 * had.get(name, 2048), math.ceil(1.25 * task.memory / 2**20))
        else:
            return {}
        granted = min(wanted, most or wanted)
        return {name: granted} if granted > had.get(name, 0) else {}
