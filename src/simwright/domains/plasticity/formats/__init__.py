"""The input and output of PRISMS-Plasticity and DAMASK, as a `Case` and a `Solution`."""

import hashlib
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from simwright.core.refusals import InputError
from simwright.domains.plasticity.case import Case
from simwright.domains.plasticity.formats.damask import reader as damask
from simwright.domains.plasticity.formats.prisms import reader as prisms


def is_prisms(path: Path) -> bool:
    return path.suffix.lower() == ".prm"


def _reader(path: Path) -> ModuleType:
    return prisms if is_prisms(path) else damask


def find_deck(path: Path) -> Path | None:
    """The main file of the input that this file is part of, or that this folder holds."""
    if not path.is_dir():
        return path if path.is_file() and _reader(path).is_main(path) else None
    files = sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
    found = [file for file in files if (prisms.is_main(file) if is_prisms(file) else damask.role(file) == "load")]
    if len(found) > 1:
        raise InputError(f"{path} holds several inputs ({', '.join(file.name for file in found[:5])}). Name one.")
    return next(iter(found), None)


def files_of(path: Path) -> list[Path]:
    """This file, and then every other that the input needs."""
    return list(dict.fromkeys([path, *_reader(path).files_of(path)]))


def digest(path: Path) -> str:
    """Of the whole input, whatever its files are called."""
    each = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files_of(path))
    return hashlib.sha256(b"".join(each)).hexdigest()


@lru_cache(maxsize=4)
def _read(path: Path, _: str) -> Case:
    return _reader(path).read(path)


def read_case(path: Path) -> Case:
    """From a .prm file, or any of DAMASK's three. Callers share the result while the files stay the same."""
    return _read(path.absolute(), digest(path))
