"""A killed finite-element run continues, and leaves the results of an undisturbed one."""

import shutil
from pathlib import Path

import pytest
import yaml
from killing import CONTINUED, contents, finish, kill, write_input

from simwright.core.setup import complete
from simwright.domains.fem.engines import program
from simwright.domains.fem.engines.ngsolve_engine import NGSolveEngine
from simwright.domains.fem.solver import journal, marching
from simwright.domains.fem.solver.system import System
from simwright.toolkit import registry
from simwright.toolkit.checkpoints import CHECKPOINT, Checkpoint

COMMAND = (program.__name__, "model.py")
L_SHAPE = "geometry: {shape: rectangle, size: [2, 2], subtract: [{shape: rectangle, size: [1, 1]}]}"
PROBLEMS = {
    "march": """kind: reaction_diffusion, geometry: {shape: interval, size: 1}, diffusivity: {u: 0.01},
        reactions: {u: 8 u (1 - u)}, initial: {u: exp(-40 x^2)}, duration: 1, tolerance: 1.0e-4,
        outputs: [{mean: u}, {name: history, value: u, at: 0.5, over_time: curve}]""",
    "wave": """kind: pde, geometry: {shape: interval, size: 1}, equations: {u: dtt(u) = div(grad(u))},
        initial: {u: sin(pi x)}, conditions: [{at: all, value: 0}], duration: 0.8, outputs: [{value: u, at: 0.5}]""",
    "refinement": f"""kind: pde, {L_SHAPE}, equations: {{u: -div((1 + u^2) grad(u)) = 5}},
        conditions: [{{at: all, value: 0}}], outputs: [{{integral: u}}], tolerance: 1.0e-3""",
    "modes": """kind: vibration, geometry: {unit: m, shape: rectangle, size: [1, 0.2]}, material: steel, modes: 2,
        conditions: [{at: left, displacement: 0}], tolerance: 5.0e-3""",
    "load path": """kind: plasticity, geometry: {unit: mm, shape: rectangle, size: [10, 4]}, youngs_modulus: 210 GPa,
        poisson_ratio: 0.3, yield_stress: 240 MPa, mesh_size: 2 mm, order: 2, estimate: false,
        outputs: [{mean: stress_xx}],
        conditions: [{at: left, displacement: 0}, {at: right, displacement_x: 0.03 mm}]""",
}


def written(name, home):
    stated = yaml.safe_load("{" + PROBLEMS[name] + "}")
    problem = complete(registry.problem(stated.pop("kind")), stated, {}).problem
    (home / "whole").mkdir()
    (home / "whole/model.py").write_text(NGSolveEngine().write(problem)["model.py"])
    return home / "whole", shutil.copytree(home / "whole", home / "killed")


def test_a_killed_run_continues_to_the_same_bytes(tmp_path):
    (tmp_path / "plan.yaml").write_text("steps: [{name: s, problem: {" + PROBLEMS["march"] + "}}]")
    write_input(tmp_path / "plan.yaml", whole := tmp_path / "whole")
    killed = shutil.copytree(whole, tmp_path / "killed")
    assert CONTINUED not in finish(COMMAND, whole)
    kill(COMMAND, killed)
    assert CONTINUED in kill(COMMAND, killed)
    assert CONTINUED in finish(COMMAND, killed)
    assert contents(killed) == contents(whole)


@pytest.fixture
def solve(monkeypatch):
    """Runs a folder's script in this process. Returns how often it solved, and each checkpoint that it could leave."""
    monkeypatch.setenv("SIMWRIGHT_THREADS", "1")
    solves, files = [], []

    def spy(owner, name, note):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: (original(*given), note())[0])

    spy(System, "solve", lambda: solves.append(1))
    spy(marching, "find_modes", lambda: solves.append(1))
    spy(Checkpoint, "save", lambda: files.append((len(solves), Path(CHECKPOINT).read_bytes())))

    def run(folder, checkpoint=None):
        monkeypatch.chdir(folder)
        monkeypatch.setattr(Checkpoint, "due", lambda _: checkpoint is None)
        if checkpoint:
            Path(CHECKPOINT).write_bytes(checkpoint)
        solves.clear()
        files.clear()
        assert program.main(COMMAND[1:]) == 0
        return len(solves), list(files)

    return run


@pytest.mark.parametrize("name", PROBLEMS)
def test_only_what_is_left_is_solved(name, solve, tmp_path):
    whole, killed = written(name, tmp_path)
    total, files = solve(whole)
    for done, checkpoint in (files[len(files) // 2], files[-1]):
        assert solve(killed, checkpoint)[0] == total - done < total
        assert contents(killed) == contents(whole)


def test_nothing_is_taken_from_another_mesh_or_script(solve, tmp_path, monkeypatch):
    whole, killed = written("refinement", tmp_path)
    total, files = solve(whole)
    with monkeypatch.context() as patch:
        patch.setattr(journal, "_fingerprint", lambda _: "another")
        assert solve(killed, files[-1][1])[0] == total
    assert contents(killed) == contents(whole)
    (killed / "model.py").write_text((whole / "model.py").read_text() + "# edited\n")
    assert solve(killed, files[-1][1])[0] == total
