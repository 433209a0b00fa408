"""The Writer: makes a folder that holds all that a run needs."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from simwright.agents.architect import Job
from simwright.core.campaign import label
from simwright.store.files import slug

_SCRIPT = """#!/bin/sh
# Repeats this run. Set PYTHON to any interpreter that has Simwright.
cd "$(dirname "$0")" || exit 1
original={python}
[ -x "$original" ] || original=python3
exec "${{PYTHON:-$original}}" {arguments}
"""


def run_names(step: str, jobs: Sequence[Job], taken: set[str]) -> list[str]:
    """Folder names that differ from each other and from those `taken`, to which they are added, in any case."""
    names = []
    for job in jobs:
        name = stem = slug(f"{step} {label(job.varied).replace('-', 'minus')}", 60) or "run"
        copy = 1
        while name.lower() in taken:
            name = f"{stem}-{(copy := copy + 1)}"
        taken.add(name.lower())
        names.append(name)
    return names


def write_run(job: Job, folder: Path) -> Path:
    """Write the native input and `run.sh`, and return the main input file."""
    folder.mkdir(parents=True, exist_ok=True)
    if job.native:
        native = Path(shutil.copyfile(job.native, folder / job.native.name))
    else:
        files = job.engine.write(job.setup.problem)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        for attachment in job.engine.attachments(job.setup.problem):
            shutil.copyfile(attachment, folder / attachment.name)
        native = folder / next(iter(files))
    command = job.engine.commands(native)[0]
    arguments = shlex.join(["-P", "-m", command.module, *command.arguments])
    script = folder / "run.sh"
    script.write_text(_SCRIPT.format(python=shlex.quote(sys.executable), arguments=arguments), encoding="utf-8")
    script.chmod(0o755)
    return native
