"""What the operations' arguments may be."""

from numbers import Integral
from pathlib import Path
from typing import Any, Literal, get_args

from simwright.core.errors import InputError
from simwright.store.workspace import Workspace

Location = str | Path | None
Space = Location | Workspace
Planner = Literal["auto", "offline", "model"]
"""With "auto", a configured model plans what the offline planner cannot. With "offline", no model is asked anything."""


def check_choice(name: str, value: object, choices: Any) -> None:
    if value is not None and value not in get_args(choices):
        raise InputError(f"The {name} cannot be '{value}'. It is one of: {', '.join(get_args(choices))}.")


def check_count(name: str, value: object) -> None:
    if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
        raise InputError(f"The {name} must be a whole number of at least 1, not {value!r}.")
