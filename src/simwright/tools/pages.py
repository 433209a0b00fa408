"""No reply is longer than a model should have to read."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from simwright.core.errors import InputError

LONGEST_REPLY = 8000
PAGE = LONGEST_REPLY - 200


def as_json(data: Any) -> str:
    return to_json(data, inf_nan_mode="null", exclude_none=True, fallback=str).decode()


def _check(page: int, pages: int) -> None:
    if page > pages:
        raise InputError(f"There is no page {page}: the last is {pages}.")


def text_page(text: str, page: int) -> str:
    pages = max(1, -(-len(text) // PAGE))
    _check(page, pages)
    return text[(page - 1) * PAGE : page * PAGE] + (f"\n[page {page} of {pages}]" if pages > 1 else "")


def list_page(items: Sequence[Any], page: int) -> str:
    """JSON on every page. An item that is longer than a page comes as pieces of its JSON text."""
    pages: list[list[str]] = [[]]
    used = 0
    for text in map(as_json, items):
        cuts = range(0, len(text), PAGE // 2 - 50)
        pieces = (
            [text]
            if len(text) <= PAGE
            else [json.dumps({"piece": text[at : at + cuts.step]}, ensure_ascii=False) for at in cuts]
        )
        for piece in pieces:
            if used + len(piece) > PAGE:
                pages.append([])
                used = 0
            pages[-1].append(piece)
            used += len(piece) + 1
    _check(page, len(pages))
    return f'{{"items":[{",".join(pages[page - 1])}],"page":{page},"pages":{len(pages)}}}'
