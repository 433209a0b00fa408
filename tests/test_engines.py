"""Finding, installing and comparing engines, and the settings file."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import simwright
from simwright.store.settings import load_settings


@pytest.fixture(autouse=True)
def engines_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMWRIGHT_ENGINES", str(tmp_path / "engines"))
    return tmp_path / "engines"


def left_in(folder):
    return [path.name for path in folder.iterdir() if not path.name.endswith(".lock")]


def test_an_embedded_engine_is_probed_on_a_real_problem(cli):
    [entry] = json.loads(cli("engines", "simwright-pf", "--json").stdout)
    assert (entry["status"], entry["probed"], entry["version"]) == ("ready", True, simwright.__version__)
    assert simwright.engines("simwright-pf")[0].probed_at.isoformat()[:19] == entry["probed_at"][:19]
    assert "no engine 'abaqus'" in cli("engines", "install", "abaqus").stderr


def test_a_missing_engine_gives_the_command_and_leaves_no_campaign(cli, squares):
    refused = cli("run", squares([2]), "--engine", "packaged", stdin=subprocess.DEVNULL)
    assert refused.returncode == 2
    assert "simwright engines install packaged" in refused.stderr
    assert simwright.campaigns() == []
    assert "no open package" in cli("engines", "install", "closed").stderr


def test_own_builds_are_found_on_the_path_and_in_the_settings(squares, site, tmp_path, monkeypatch):
    def build(folder, version):
        (program := tmp_path / folder / "closed-solver").parent.mkdir()
        program.write_text(f'#!/bin/sh\necho "closed {version} $GREETING"\n[ "$1" = --version ] || exec bash "$1"\n')
        program.chmod(0o755)
        return program

    assert simwright.engines("closed")[0].status == "missing"
    monkeypatch.setenv("PATH", f"{build('on path', 1).parent}:{os.environ['PATH']}")
    assert [(each.source, each.version, each.probed) for each in simwright.engines("closed")] == [("PATH", "1", True)]

    program = json.dumps(str(build('it\'s "$HOME"\n`id`', 2)))
    site(f"[engines.closed]\nprogram = {program}\nenvironment = {{GREETING = '$(id); x'}}")
    folder = Path(simwright.run(squares([2]), engine="closed").runs[0].folder)
    assert (folder / "run.log").read_text() == "closed 2 $(id); x\n"
    assert json.loads((folder / "metadata.json").read_text())["engine_version"] == "2"

    site("[engines.closed]\nprogram = 'nowhere'")
    assert simwright.engines("closed")[0].status == "broken"
    with pytest.raises(simwright.InputError, match=r"does not work.*nowhere"):
        simwright.run(squares([2]), engine="closed")


def test_a_run_at_a_terminal_offers_to_install(squares, conda_forge):
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    command = [sys.executable, "-m", "simwright", "run", squares([2]), "--engine", "packaged"]
    assert "VERIFIED" in subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, text=True).stdout
    assert simwright.engines("packaged")[0].source == "installed"


def test_an_engine_from_pypi(squares, conda_forge, engines_folder):
    assert simwright.install_engine("wheel").probed
    assert (engines_folder / "wheel/bin/tabulate").exists()


def test_an_install_that_fails_or_is_cut_off_leaves_nothing(squares, conda_forge, engines_folder):
    with pytest.raises(OSError, match="dud was not installed, since it does not work here"):
        simwright.install_engine("dud")
    assert left_in(engines_folder) == []

    kill = "lambda text, _: 'Trying' in text and os.kill(os.getpid(), {})"
    cut_off = f"import os, simwright; simwright.install_engine('packaged', on_progress={kill})"
    subprocess.run([sys.executable, "-c", cut_off.format(2)], capture_output=True)
    assert left_in(engines_folder) == []
    subprocess.run([sys.executable, "-c", cut_off.format(9)], capture_output=True)
    assert simwright.engines("packaged")[0].status == "missing"
    assert left_in(engines_folder) == []


@pytest.mark.parametrize(("second", "verdict"), [("twin", "verified"), ("askew", "refuted")])
def test_a_second_engine_is_evidence(squares, second, verdict):
    plan = simwright.plan(squares([10]))
    plan.steps[0].study["vary"]["engine"] = ["toy", second]
    campaign = simwright.run(plan)
    assert campaign.verdict == verdict
    outcomes = {check.name: check.outcome for check in campaign.checks}
    assert (outcomes["roughly_right"], outcomes["engines_agree"]) == (
        "passed",
        "passed" if second == "twin" else "failed",
    )


@pytest.mark.parametrize(
    ("written", "minutes"),
    [("90", 90), ('"1:30:00"', 90), ('"10:30"', 11), ('"2-12"', 3600), ('"1-00:30:00"', 1470), ('"1.5 h"', 90)],
)
def test_times_are_read_as_slurm_reads_them(site, written, minutes):
    site(f'\ufeff[slurm]\r\ntime = {written}\r\nmemory = "1.5 GB"\r\naccount = 1234\r\nmodules = "gcc mpi/4"')
    slurm = load_settings().slurm
    assert (slurm.time, slurm.memory, slurm.account, slurm.modules) == (minutes, 1536, "1234", ("gcc", "mpi/4"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[slurm]\npartiton = 'a'", "slurm.partiton: there is no such key"),
        ('[slurm]\naccount = "a\\nrm x"', "one line"),
        ("[slurm]\ntime = 'soon'", "write a time as"),
        ("[slurm]\nmemory = 'lots'", "amount of memory"),
        ("partition: debug", "not TOML"),
    ],
)
def test_bad_settings_name_their_cause(site, text, cause):
    site(text)
    with pytest.raises(simwright.InputError, match=cause):
        simwright.run("grain growth")
