"""A process that runs embedded engines one after another, so that their libraries load once.

It takes one JSON job a line on stdin and answers each with the exit status on a line of stdout.
"""

import json
import os
import queue
import sys
import threading
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any


def _listen(jobs: "queue.Queue[dict[str, Any]]") -> None:
    for line in sys.stdin:
        jobs.put(json.loads(line))
    os._exit(0)  # the driver is gone, so nobody wants the result


def _run(job: dict[str, Any]) -> int:
    os.chdir(job["folder"])
    with Path("run.log").open("wb") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.environ["SIMWRIGHT_THREADS"] = str(job["threads"])
    try:
        return int(import_module(job["module"]).main(job["arguments"]))
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def serve() -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    jobs: queue.Queue[dict[str, Any]] = queue.Queue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        print(_run(jobs.get()), file=replies)


if __name__ == "__main__":
    serve()
