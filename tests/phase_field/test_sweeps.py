"""What a large sweep needs of grain growth: cheap reading, a true cost, and figures of all its runs."""

import pytest

from simwright.core.problem import Solved
from simwright.core.setup import complete
from simwright.domains.phase_field.engines import program
from simwright.domains.phase_field.engines.embedded import EmbeddedEngine
from simwright.domains.phase_field.problems.grain_growth.problem import GrainGrowth

ENGINE = EmbeddedEngine()


def planned(**stated):
    return complete(GrainGrowth, stated, {}).problem


@pytest.mark.parametrize(
    ("stated", "brief", "cores"),
    [
        ({}, True, 1),
        ({"grains": 200, "size": "2000 nm"}, True, None),
        ({"max_time_step": "0.05 ns"}, False, 1),
        ({"grains": 30, "size": "300 nm", "dimension": 3, "temperature": "700 K"}, False, None),
    ],
)
def test_cost(stated, brief, cores):
    cost = ENGINE.cost(planned(**stated))
    assert (cost.brief, cost.cores) == (brief, cores)


def test_an_edit_is_read_back_though_the_deck_was_parsed_before(tmp_path):
    problem, native = planned(), tmp_path / "grain_growth.i"
    native.write_text(text := ENGINE.write(problem)[native.name])
    assert ENGINE.read_back(problem, native).outcome == "passed"
    native.write_text(text.replace("T = 450", "T = 451"))
    assert ENGINE.read_back(problem, native).outcome == "failed"


def test_figures_show_every_run_or_say_that_they_do_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problem, native = planned(grains=6, size="300 nm"), tmp_path / "grain_growth.i"
    native.write_text(ENGINE.write(problem)[native.name])
    assert program.main(["-i", native.name]) == 0
    findings = problem.analyse(ENGINE.read(native))
    figures = {
        f.name: f for f in GrainGrowth.figures([Solved(f"seed {i}", problem, findings) for i in range(1000)], [])
    }
    assert len(figures["sweep"].canvas.axes[0].lines[0].get_ydata()) == 1000
    assert "24 of the 1,000 runs" in figures["kinetics"].caption
    named = [text.get_text() for text in figures["kinetics"].canvas.axes[1].get_legend().get_texts()]
    assert (len(named), named[0], named[-1]) == (5, "seed 0", "seed 999")
