import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from rocrate.rocrate import ROCrate

import simwright


def test_another_machine_opens_reruns_and_verifies_it(cli, workspace, tmp_path):
    made = simwright.run("grain growth, 8 grains in a 400 nm box for 1000 ns at 450 and 500 K")
    crate = cli("export", "last").stdout.strip()
    shutil.rmtree(workspace)

    actions = ROCrate(crate).get_by_type("CreateAction")
    run = next(action for action in actions if action["name"] == "450 K")
    assert run["instrument"]["name"] == "simwright-pf"
    assert {Path(part.id).name for part in run["object"]} == {"grain_growth.i", "run.sh"}
    for again in (simwright.verify(crate), simwright.show(crate), simwright.run(crate)):
        assert (again.verdict, again.steps[0].results) == ("verified", made.steps[0].results)
    assert len(simwright.campaigns()) == 2

    folder = Path(simwright.show(crate).runs[0].folder)
    for table in folder.glob("*.csv"):
        table.unlink()
    assert simwright.verify(crate).verdict == "refuted"
    subprocess.run([folder / "run.sh"], check=True, capture_output=True, cwd=tmp_path)
    assert simwright.verify(crate).verdict == "verified"


@pytest.mark.parametrize("name", ["crate.zip", "crate"])
def test_it_holds_no_key_and_no_licensed_file(squares, tmp_path, monkeypatch, name):
    monkeypatch.setenv("SOME_API_KEY", "open-sesame-123")
    (tmp_path / "private").write_text("open-sesame-123")
    simwright.run(
        squares(
            [2],
            (
                f"env | grep SOME_API; cat {tmp_path}/private; echo Si | tee POTCAR si.pot .env; ln -s"
                f" {tmp_path}/private link"
            ),
        )
    )
    made = simwright.export("last", to=tmp_path / name)
    assert [Path(each).name for each in made.withheld] == ["POTCAR", "link", "si.pot"]
    if name.endswith(".zip"):
        shutil.unpack_archive(tmp_path / name, tmp_path / "crate")
    files = [path for path in (tmp_path / "crate").rglob("*") if path.is_file()]
    assert not any(b"open-sesame" in path.read_bytes() or path.name in ("POTCAR", ".env") for path in files)
    assert next(path for path in files if path.name == "run.log").read_text() == "key-removedSi\n"
    described = json.loads((tmp_path / "crate/ro-crate-metadata.json").read_text())["@graph"]
    assert sum(part["@type"] == "File" for part in described) == made.files == len(files) - 1
    assert simwright.verify(tmp_path / "crate").verdict == "verified"
    with pytest.raises(simwright.InputError, match="exists already"):
        simwright.export("last", to=tmp_path / "private")


def test_a_zip_file_that_is_no_export_is_refused(tmp_path, workspace):
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("notes.txt", "")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "other.zip").read_bytes()[:20])
    for name in ("other.zip", "cut.zip"):
        with pytest.raises(simwright.InputError, match="not a campaign that Simwright exported"):
            simwright.verify(tmp_path / name)
    assert not workspace.exists() or not os.listdir(workspace)  # noqa: PTH208
