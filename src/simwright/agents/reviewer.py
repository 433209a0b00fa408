"""The Reviewer: did it run? It names a failure, and keeps each attempt that is set aside for another."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from simwright.agents.architect import Job, check_size
from simwright.agents.writer import write_run
from simwright.core.campaign import Repair
from simwright.core.errors import NeedsAnswer
from simwright.store.files import tail

MOST_ATTEMPTS = 3


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    changes: Mapping[str, Any] = field(default_factory=dict)


def diagnose(job: Job, folder: Path, status: int) -> Diagnosis:
    log = tail(folder / "run.log")
    for failure in job.engine.failures:
        if found := re.search(failure.signal, log):
            return Diagnosis(found.expand(failure.diagnosis), failure.fix(job.setup.problem) if failure.fix else {})
    if status < 0:
        return Diagnosis(f"The solver was killed by signal {-status}, as happens when memory runs out.")
    last_line = log.strip().rpartition("\n")[2][:300]
    return Diagnosis(f"The solver ended with status {status}: {last_line}")


def amended(job: Job, diagnosis: Diagnosis) -> Job | None:
    """The job with the numerical settings that the diagnosis asks for, unless they are fixed or out of reach."""
    try:
        setup = None if job.native else job.setup.adjusted(diagnosis.changes, "changed after a failed attempt")
        if setup is None:
            return None
        check_size(job := replace(job, setup=setup))
    except NeedsAnswer:
        return None
    return job


def rewrite(job: Job, native: Path, attempt: int, diagnosis: Diagnosis) -> Repair:
    """Move the last attempt to `attempts/`, and write the amended job in its place."""
    folder = native.parent
    kept = folder / "attempts" / str(attempt)
    kept.mkdir(parents=True)
    for entry in [entry for entry in folder.iterdir() if entry != kept.parent]:
        entry.rename(kept / entry.name)
    old, new = (path.read_text(encoding="utf-8") for path in (kept / native.name, write_run(job, folder)))
    diff = "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"attempt {attempt}", native.name))
    (kept / "repair.diff").write_text(diff, encoding="utf-8")
    return Repair(cause=diagnosis.cause, changes=dict(diagnosis.changes), diff=diff)
