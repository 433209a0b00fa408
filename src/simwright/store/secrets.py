"""Keeping keys out of what is stored or passed on."""

import os
import re
from collections.abc import Mapping

_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|JWT", re.IGNORECASE)
# Keys of known shapes, which need not be in this environment.
_SHAPES = r"\bsk-[\w-]{20,300}|\bhf_[A-Za-z]{30,60}|\bgh[pousr]_\w{30,80}|\bAKIA[A-Z0-9]{16}"
MASK = "key-removed"


def without_secrets(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not _NAME.search(name)}


def key_pattern() -> str:
    """A regular expression for the keys that this process knows, and for others by their shape."""
    named = (value for name, value in os.environ.items() if _NAME.search(name))
    values = {value for value in named if len(value) >= 8 and not value.startswith("/") and not value.isdigit()}
    return "|".join([*map(re.escape, sorted(values, key=len, reverse=True)), _SHAPES])
