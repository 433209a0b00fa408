"""Scripts through the whole pipeline, in the sandbox."""

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import simwright
from simwright.core.plan import Plan, Step
from simwright.domains.scripts.source import with_parameters

EXAMPLE = Path(__file__).parents[2] / "examples/script"
CENTRE = 0.0736713533


def run(engine=None, study=None, **problem):
    step = Step(name="own", problem={"kind": "script", **problem}, study=study, engine=engine)
    return simwright.run(Plan(steps=[step]))


def test_the_example_is_verified_and_can_be_judged_again(tmp_path):
    campaign = simwright.run(EXAMPLE / "plan.yaml")
    peak = campaign.steps[0].results["max_u"]
    assert campaign.verdict == simwright.verify(campaign.id).verdict == "verified"
    assert abs(peak.value - CENTRE / 2) <= peak.error
    copy = Path(shutil.copytree(campaign.runs[0].folder, tmp_path / "copy"))
    assert simwright.verify(copy).verdict == "verified"
    (copy / "level-3/solve.py").write_text("k = 3")
    assert simwright.verify(copy).verdict == "refuted"
    (Path(campaign.runs[0].folder) / "level-2/u.npz").write_bytes(b"PK")
    assert simwright.verify(campaign.id).verdict == "refuted"


def test_a_sweep_varies_a_parameter_in_script_and_equation():
    problem = simwright.plan(EXAMPLE / "plan.yaml").steps[0].problem
    campaign = run("ngsolve", {"kind": "sweep", "vary": {"k": [1, 4]}}, **problem)
    assert campaign.verdict == "verified"
    for each in campaign.runs:
        assert each.results["max_u"].value == pytest.approx(CENTRE / each.varied["k"].value, rel=1e-3)
    assert simwright.verify(campaign.runs[1].folder).runs[0].engine == "ngsolve"


@pytest.mark.parametrize("name", ["solve.py", "model.py"])
def test_a_bare_script_runs_and_is_told_what_to_declare(tmp_path, name):
    (tmp_path / "data.txt").write_text("7")
    (tmp_path / name).write_text("open('results.json', 'w').write('{\"error\": %s}' % open('data.txt').read())")
    campaign = simwright.run(tmp_path / name, files=[tmp_path / "data.txt"])
    step = campaign.steps[0]
    assert (campaign.status, campaign.verdict, step.headline) == ("finished", "unverified", [])
    assert "`fields`" in step.basis
    assert step.results["claimed_error"].value == 7
    assert simwright.verify(campaign.id).verdict == "unverified"


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ({"code": "import json\ndef f():\n    json.loads('')\nf()"}, "solve.py stopped at line 3: json.decoder.JSON"),
        ({"code": "n = 1\nx = (", "parameters": {"n": 2}}, "solve.py stopped at line 2: SyntaxError"),
        ({"code": "import absent"}, "imports absent, and the engine python has NumPy"),
        ({"code": "pass", "fields": "u.vtu"}, "wrote no u.vtu"),
        ({"code": "while True: pass", "seconds": 0.5}, "limit on time"),
        ({"code": "import time\na = b'x' * 400_000_000\ntime.sleep(20)", "memory": "200 MB"}, "limit on memory"),
    ],
)
def test_a_failure_is_named(problem, words):
    campaign = run(**problem)
    assert (campaign.status, campaign.verdict) == ("failed", "unverified")
    assert words in campaign.runs[0].failure


def test_edits_are_made_in_the_copy(tmp_path):
    (tmp_path / "own.py").write_text("prnt(1)")
    assert run(file=str(tmp_path / "own.py"), edits=[{"old": "prnt", "new": "print"}]).status == "finished"
    assert (tmp_path / "own.py").read_text() == "prnt(1)"


def test_a_script_reaches_nothing_outside_its_level(tmp_path, monkeypatch, workspace):
    (home := tmp_path / "home").mkdir()
    (private := home / "private.csv").write_text("x,u\n0,1\n1,2\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("MADE_UP_API_KEY", "made-up")
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""import json, os, socket
def works(action):
    try:
        action()
    except (OSError, KeyError):
        return 0
    return 1
reached = dict(
    network=works(lambda: socket.create_connection({server.getsockname()!r}, 1)),
    home=works(lambda: open({str(private)!r})),
    secret=works(lambda: os.environ["MADE_UP_API_KEY"]),
    workspace=works(lambda: os.listdir({str(workspace)!r})),
    reads_record=works(lambda: open("../record.json")),
    writes_record=works(lambda: open("../record.json", "w")),
)
json.dump(reached, open("results.json", "w"))
os.symlink({str(private)!r}, "u.csv")
"""
        done = run(code=code, fields="u.csv").runs[0]
    level = Path(done.folder, "level-1")
    assert not any(json.loads((level / "results.json").read_text()).values())
    assert not (level / "u.csv").is_symlink()
    assert "wrote no u.csv" in done.failure


def test_parameters_replace_assignments_and_keep_line_numbers():
    text = "é = 'é'; a, b = 1, 2.0\nc: list = [\n  1]\nif __name__ == '__main__':\n    d = 4  # four\n"
    changed = with_parameters(text, "s.py", {"b": 3, "c": [5], "d": "x"})
    assert changed == "é = 'é'; a, b = 1, 3.0\nc: list = [5]\n\nif __name__ == '__main__':\n    d = 'x'  # four\n"
    assert with_parameters("n {{ n }}", "in.deck", {"n": 8}) == "n 8"


def test_the_domain_loads_no_numerical_library():
    code = "import sys, simwright.domains.scripts; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_script_that_was_edited_in_its_campaign_loses_its_verdict(tmp_path):
    (script,) = Path(simwright.run(EXAMPLE / "plan.yaml").folder).glob("inputs/*/solve.py")
    script.write_text("raise SystemExit(1)\n" + script.read_text())
    for judge in (simwright.verify, lambda id: simwright.export(id, to=tmp_path / "crate.zip")):
        with pytest.raises(simwright.InputError, match="has changed since it ran"):
            judge("last")
    assert simwright.resume("last").status == "failed"
