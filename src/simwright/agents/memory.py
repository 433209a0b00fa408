"""Repairs that worked, kept in the workspace and found again with the rest of what is known."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from simwright.core.campaign import Run
from simwright.store.files import tail
from simwright.store.secrets import masked
from simwright.toolkit import knowledge
from simwright.toolkit.knowledge import Entry

_FILE, _RECALLED_BYTES = "repairs.jsonl", 1_000_000


def remember(campaign: Path, kind: str, run: Run) -> None:
    """The last change to a run that then finished with no failed check."""
    repair = next((repair for repair in reversed(run.repairs) if repair.changes), None)
    if repair:
        text = f"{repair.cause}\nIn {campaign.name}, it ran with {json.dumps(repair.changes)}"
        entry = Entry(title=f"A past repair: {repair.cause[:80]}", text=text[:1500], engines=[run.engine], kinds=[kind])
        with suppress(OSError), (campaign.parent / _FILE).open("a", encoding="utf-8") as file:
            file.write(masked(entry.model_dump_json()) + "\n")


def look_up(workspace: Path, query: str, limit: int = 5) -> Sequence[Entry]:
    past = {}
    for line in tail(workspace / _FILE, _RECALLED_BYTES).splitlines():
        with suppress(ValueError):
            entry = Entry.model_validate_json(line)
            past[entry.title] = entry
    return knowledge.search(query, list(past.values()), limit)
