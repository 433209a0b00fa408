"""Listing and searching a workspace. There is no index to go stale: a record's first lines say what a list shows."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic_core import from_json

from simwright.core.campaign import Campaign, Summary
from simwright.core.errors import InputError
from simwright.store.workspace import FORMAT, RECORD, CampaignFolder, Workspace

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


def _prose(campaign: Campaign) -> Iterator[str]:
    yield from (campaign.error or "", *(question.text for question in campaign.questions))
    for step in campaign.steps:
        yield from (step.basis, *step.notes, *step.reading, *step.results)
    for run in campaign.runs:
        yield from (run.engine, run.failure or "", *run.results, *(repair.cause for repair in run.repairs))
    yield from (check.detail for check in campaign.checks if check.outcome != "passed")


def _lacking(terms: Sequence[str], text: str) -> list[str]:
    text = text.lower().replace("_", " ")
    return [term for term in terms if term not in text]


def _mentions(summary: Summary, terms: Sequence[str]) -> bool:
    """The cheapest places first."""
    terms = _lacking(terms, f"{summary.id}\n{summary.request}")
    terms = terms and _lacking(terms, _read(f"{summary.folder}/plan.yaml").decode(errors="replace"))
    if not terms:
        return True
    record = _read(f"{summary.folder}/{RECORD}")
    lowered = record.lower()
    if any(word.isascii() and word.encode() not in lowered for term in terms for word in re.findall(r"\w+", term)):
        return False
    return not _lacking(terms, "\n".join(_prose(Campaign.model_validate_json(record))))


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
