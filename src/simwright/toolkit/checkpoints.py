"""A solver's state, saved now and then, from which it continues when it is started again in the same folder."""

import hashlib
import json
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from simwright import __version__

CHECKPOINT = "checkpoint.npz"
"""For `Engine.checkpoint`."""

_USUAL_SECONDS = 10.0
_SHARE = 0.05  # of the run's time, at most, goes into saving


def _interval() -> float:
    try:
        return float(os.environ.get("SIMWRIGHT_CHECKPOINT_SECONDS") or _USUAL_SECONDS)
    except ValueError:
        print(f"SIMWRIGHT_CHECKPOINT_SECONDS is not a number, so {_USUAL_SECONDS:g} is used.")
        return _USUAL_SECONDS


class Checkpoint:
    """A state is JSON data with NumPy arrays anywhere in it. Nothing is pickled, since folders are passed around."""

    def __init__(self, *inputs: bytes) -> None:
        """`inputs` are all that decides the result, besides Simwright's version. The file is in the working folder."""
        self._key = [__version__, *(hashlib.sha256(each).hexdigest() for each in inputs)]
        self._path, self._partial = Path(CHECKPOINT), Path(f"{CHECKPOINT}.part")
        self._interval = _interval()
        self._next = time.monotonic() + self._interval

    def due(self) -> bool:
        return time.monotonic() >= self._next

    def save(self, state: Mapping[str, Any], place: str, outputs: Sequence[Path] = ()) -> None:
        """`place` says how far the run is. `outputs` are the files, flushed, that a continued run builds on."""
        import numpy as np

        started = time.monotonic()
        arrays: dict[str, Any] = {}

        def set_aside(array: Any) -> Any:
            arrays[name := str(len(arrays))] = array
            return {"$array": name}

        try:
            sizes = {str(path): _on_disk(path) for path in outputs}
            text = json.dumps({"key": self._key, "place": place, "sizes": sizes, "state": state}, default=set_aside)
            with self._partial.open("wb") as file:
                np.savez(file, allow_pickle=False, text=np.frombuffer(text.encode(), np.uint8), **arrays)
            _on_disk(self._partial)
            self._partial.replace(self._path)
        except OSError as error:  # the run itself may still fit on the disk
            self._partial.unlink(missing_ok=True)
            print(f"No checkpoint could be written ({error}).", flush=True)
        now = time.monotonic()
        self._next = now + max(self._interval, (now - started) / _SHARE)

    def load(self) -> dict[str, Any] | None:
        """The saved state, or None for a fresh start. Its outputs may have grown since, but none is shorter."""
        import numpy as np

        if not self._path.exists():
            return None
        try:
            with self._path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                text = arrays["text"].tobytes()
                saved = json.loads(text, object_hook=lambda d: arrays[d["$array"]][()] if "$array" in d else d)
            if saved["key"] != self._key:
                raise ValueError("it is of another input or version")
            if short := [name for name, size in saved["sizes"].items() if Path(name).stat().st_size < size]:
                raise ValueError(f"{short[0]} is cut off")
        except Exception as error:  # a damaged archive raises nearly anything
            print(f"Starting afresh, since {CHECKPOINT} cannot be used: {error}", flush=True)
            self.remove()  # now, since this run overwrites the outputs that it stands on
            return None
        print(f"Continuing from the checkpoint at {saved['place']}", flush=True)
        return dict(saved["state"])

    def remove(self) -> None:
        self._partial.unlink(missing_ok=True)
        self._path.unlink(missing_ok=True)


def _on_disk(path: Path) -> int:
    """The size of a file, once it would outlast a crash of the machine."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        return file.seek(0, os.SEEK_END)
