"""A real Slurm with one node, on loopback, in a folder of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

_SEARCH = f"{os.environ['PATH']}:/usr/sbin"
_CONFIGURATION = """ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
AuthInfo=socket={home}/munge.sock
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/controller.pid
SlurmdPidFile={home}/node.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=1
JobAcctGatherParams=OverMemoryKill
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=2
ReturnToService=2
NodeName=localhost CPUs=4 RealMemory=12000
PartitionName=debug Nodes=ALL Default=YES
PartitionName=short Nodes=ALL MaxTime=1
PartitionName=urgent Nodes=ALL PriorityTier=9
"""


def lacks():
    if not all(shutil.which(name, path=_SEARCH) for name in ("munged", "slurmctld", "slurmd", "sbatch")):
        return "needs Slurm (Debian: slurm-wlm and munge)"
    return "starting Slurm needs root" if os.geteuid() else None


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "what was waited for did not happen"
        time.sleep(0.05)
    return found


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running():
    """Yields its folder. `sbatch.log` there has the working folder of each call of sbatch."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", ignore_cleanup_errors=True)))
        for name in ("state", "spool", "bin"):
            (home / name).mkdir()
        (home / "key").touch(0o600)
        (home / "key").write_bytes(os.urandom(128))
        (home / "slurm.conf").write_text(_CONFIGURATION.format(home=home, ports=[_free_port(), _free_port()]))
        (home / "bin/sbatch").write_text(f'#!/bin/sh\npwd >> {home}/sbatch.log\nexec {shutil.which("sbatch")} "$@"\n')
        (home / "bin/sbatch").chmod(0o755)
        stack.enter_context(patch.dict(os.environ, SLURM_CONF=str(home / "slurm.conf"), PATH=f"{home}/bin:{_SEARCH}"))

        def start(*command):
            log = stack.enter_context((home / f"{command[0]}.log").open("wb"))
            stack.callback(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)).terminate)

        files = {"key-file": "key", "socket": "munge.sock", "pid-file": "munge.pid", "seed-file": "seed"}
        start("munged", "-F", "-f", *(f"--{option}={home / name}" for option, name in files.items()))
        until((home / "munge.sock").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        until(lambda: "idle" in output("sinfo", "-h", "-o", "%t"))
        stack.callback(until, lambda: not output("squeue", "-h"))
        stack.callback(output, "scancel", "--me")
        yield home
