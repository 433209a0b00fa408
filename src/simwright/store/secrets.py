"""Keeping keys out of what is stored or passed on."""

import os
import re
from collections.abc import Mapping

_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|JWT", re.IGNORECASE)
# Keys of known shapes, which need not be in this environment.
_SHAPES = r"\bsk-[\w-]{20,300}|\bhf_[A-Za-z]{30,60}|\bgh[pousr]_\w{30,80}|\bAKIA[A-Z0-9]{16}"
MASK = "key-removed"
_KNOWN: set[str] = set()


def register(key: str | None) -> None:
    """A key from the settings, or from a variable whose name does not give it away."""
    if key and len(key) >= 8:
        _KNOWN.add(key)


def without_secrets(variables: Mapping[str, str]) -> dict[str, str]:
    """Slurm and MPI keep theirs, with which the ranks of a job find each other."""
    return {
        name: value
        for name, value in variables.items()
        if (not _NAME.search(name) or name.startswith(("SLURM_", "PMI", "OMPI_"))) and value not in _KNOWN
    }


def key_pattern() -> str:
    """A regular expression for the keys that this process knows, and for others by their shape."""
    named = (os.environ[name] for name in os.environ if _NAME.search(name))
    values = {value for value in named if len(value) >= 8 and not value.startswith("/") and not value.isdigit()}
    return "|".join([*map(re.escape, sorted(values | _KNOWN, key=len, reverse=True)), _SHAPES])


def masked(text: str) -> str:
    return re.sub(key_pattern(), MASK, text)
