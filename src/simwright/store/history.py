"""Listing and searching a workspace. There is no index to go stale: a record's first lines say what a list shows."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from pydantic_core import from_json

from simwright.core.campaign import Summary
from simwright.core.errors import InputError
from simwright.store.workspace import FINDINGS, FORMAT, RECORD, CampaignFolder, Workspace

_HEAD = 2048


@dataclass(frozen=True)
class Filter:
    text: str = ""
    """Words, or phrases in double quotes. All must occur, in any case."""
    status: str | None = None
    verdict: str | None = None
    kind: str | None = None
    engine: str | None = None
    since: datetime | None = None


def _read(path: str, size: int = -1) -> bytes:
    with suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib is slow for thousands)
        return file.read(size)
    return b""


def _summary(folder: str, name: str) -> Summary:
    with suppress(ValueError, KeyError, TypeError):
        head = from_json(_read(f"{folder}/{RECORD}", _HEAD), allow_partial=True)
        if head["status"] != "running" and head["format"] <= FORMAT:
            report = head["report"] and f"{folder}/{head['report']}"
            return Summary.model_validate(head | {"id": name, "folder": folder, "report": report})
    return Summary.model_validate(CampaignFolder(Path(folder)).load(), from_attributes=True)


def _mentions(summary: Summary, terms: Sequence[str]) -> bool:
    files = (_read(f"{summary.folder}/{name}").decode(errors="replace") for name in ("plan.yaml", FINDINGS))
    for text in chain([f"{summary.id}\n{summary.request}"], files):
        lowered = text.lower().replace("_", " ")
        if not (terms := [term for term in terms if term not in lowered]):
            return True
    return False


def _has(path: str, pattern: str) -> bool:
    return re.search(pattern.encode(), _read(path)) is not None


def search(space: Workspace, wanted: Filter) -> Iterator[Summary]:
    """Newest first."""
    terms = [
        phrase or word for phrase, word in re.findall(r'"([^"]+)"|([^\s"]+)', wanted.text.lower().replace("_", " "))
    ]
    for name in space.names():
        folder = f"{space.path}/{name}"
        try:
            found = _summary(folder, name)
            if (
                wanted.status in (None, found.status)
                and wanted.verdict in (None, found.verdict)
                and (wanted.since is None or found.created >= wanted.since)
                and (wanted.kind is None or _has(f"{folder}/plan.yaml", rf"kind: {re.escape(wanted.kind)}\b"))
                and (wanted.engine is None or _has(f"{folder}/{RECORD}", f'"engine": ?"{re.escape(wanted.engine)}"'))
                and _mentions(found, terms)
            ):
                yield found
        except (InputError, OSError, ValueError) as error:
            logging.getLogger("simwright").warning("%s is left out: %s", name, str(error).splitlines()[0])
