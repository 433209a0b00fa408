"""A workspace is a folder of campaign folders. Paths are stored relative to the campaign, so it can be moved."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from simwright.core.campaign import Campaign, Event
from simwright.core.errors import InputError
from simwright.core.plan import Plan
from simwright.store.files import plan_text, read_plan, slug, with_paths, write_atomically

Listener = Callable[[Event], None]
RECORD = "campaign.json"


class CampaignFolder:
    def __init__(self, path: Path, listener: Listener | None = None) -> None:
        self.path, self._listener = path.resolve(), listener
        self._log_lock = threading.Lock()

    @contextmanager
    def locked(self, wait: float = 1.0) -> Iterator[None]:
        """One driver owns a campaign. The lock ends with its process."""
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=wait)
        except Timeout:
            raise InputError(f"{self.path.name} is still running. Try again when it has finished.") from None
        with lock:
            yield

    def load(self) -> Campaign:
        campaign = self._read()
        if campaign.status == "running":
            with suppress(InputError, OSError), self.locked(wait=0):
                campaign = self._read()
                if campaign.status == "running":
                    campaign.status = "interrupted"
        return campaign

    def _read(self) -> Campaign:
        try:
            stored = json.loads((self.path / RECORD).read_bytes())
            if stored["format"] > Campaign.model_fields["format"].default:
                raise ValueError("a newer Simwright wrote it")
            campaign = Campaign.model_validate(stored)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.path / RECORD} cannot be read: {str(error).splitlines()[0]}") from None
        campaign.id, campaign.folder = self.path.name, str(self.path)
        campaign.report = campaign.report and str(self.path / campaign.report)
        for run in campaign.runs:
            run.folder = str(self.path / run.folder)
        return campaign

    def save(self, campaign: Campaign) -> None:
        inside = f"{self.path}{os.sep}"
        runs = [run.model_copy(update={"folder": run.folder.removeprefix(inside)}) for run in campaign.runs]
        report = campaign.report and Path(campaign.report).name
        relative = campaign.model_copy(update={"folder": ".", "report": report, "runs": runs})
        write_atomically(self.path / RECORD, relative.model_dump_json(indent=1))

    def load_plan(self) -> Plan:
        if not (self.path / "plan.yaml").exists():
            raise InputError(
                f"{self.path.name} has no plan.yaml: it is waiting for an answer, or the file was removed."
            )
        return read_plan(self.path / "plan.yaml")

    def save_plan(self, plan: Plan) -> Plan:
        """With copies of the files that it reads, so that the campaign stands alone. Returns it as it then reads."""
        copies: dict[Path, Path] = {}

        def keep(path: Path) -> Path:
            if path not in copies:
                copies[path] = Path("inputs", str(len(copies) + 1), path.name)
                (self.path / copies[path]).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, self.path / copies[path])
            return copies[path]

        write_atomically(self.path / "plan.yaml", plan_text(Plan.model_validate(with_paths(plan.model_dump(), keep))))
        return self.load_plan() if copies else plan

    def log(self, role: str, kind: str, text: str = "", run: str | None = None, progress: float | None = None) -> None:
        event = Event(time=datetime.now().astimezone(), role=role, kind=kind, text=text, run=run, progress=progress)
        with self._log_lock:
            with (self.path / "events.jsonl").open("a", encoding="utf-8") as log:
                log.write(event.model_dump_json(exclude_defaults=True) + "\n")
            if self._listener:
                self._listener(event)

    def events(self) -> list[Event]:
        path, events = self.path / "events.jsonl", []
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValueError):  # a driver that was killed may leave half a line
                events.append(Event.model_validate_json(line))
        return events


class Workspace:
    def __init__(self, path: str | Path | None = None, listener: Listener | None = None) -> None:
        self.path = Path(path or os.environ.get("SIMWRIGHT_WORKSPACE") or "simwright-workspace").expanduser().resolve()
        self._listener = listener

    def create(self, request: str) -> tuple[CampaignFolder, Campaign]:
        now = datetime.now().astimezone()
        stem = f"{now:%Y%m%d-%H%M%S}-{slug(request.lower().replace('.', ' '), 32) or 'campaign'}"
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            for copy in count(1):
                path = self.path / (stem if copy == 1 else f"{stem}-{copy}")
                with suppress(FileExistsError):
                    path.mkdir()
                    break
        except OSError as error:
            raise InputError(f"The workspace {self.path} cannot be written: {error.strerror}.") from None
        campaign = Campaign(id=path.name, request=request, created=now, folder=str(path))
        return CampaignFolder(path, self._listener), campaign

    def folders(self) -> list[CampaignFolder]:
        """Newest first."""
        paths = [record.parent for record in self.path.glob(f"*/{RECORD}")]
        paths.sort(key=lambda path: (path.name[:15], (path / RECORD).stat().st_mtime_ns), reverse=True)
        return [CampaignFolder(path, self._listener) for path in paths]

    def open(self, name: str | Path) -> CampaignFolder:
        """By id, by a part of one id, by its folder's path, or "last"."""
        for path in (self.path / name, Path(name)):
            if os.path.isfile(path / RECORD):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                return CampaignFolder(path, self._listener)
        folders = self.folders()
        matches = folders[:1] if name == "last" else [f for f in folders if str(name) and str(name) in f.path.name]
        if len(matches) > 1:
            raise InputError(f"'{name}' fits several campaigns: {', '.join(f.path.name for f in matches[:5])}.")
        if not matches:
            raise InputError(f"There is no campaign '{name}' in {self.path}. `simwright list` shows them.")
        return matches[0]
