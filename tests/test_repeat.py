import shutil
from pathlib import Path

import pytest

import simwright
from simwright.core.errors import InputError

ROLL = {"kind": "roll", "start": 16}


def repeat(passes=3, **settings):
    return {"kind": "repeat", "passes": passes, **settings}


def thicknesses(campaign):
    return [run.results["thickness"].value for run in campaign.runs if run.results]


def test_each_pass_starts_from_the_last(study):
    campaign = study(ROLL, repeat())
    step = campaign.steps[0]
    assert campaign.verdict == "verified" and thicknesses(campaign) == step.results["by_pass"].value == [8, 4, 2]
    assert (step.results["thickness"].value, step.results["hardness"].value) == (2, 2)
    assert step.reading == ["pass 1; pass 2; pass 3"]
    assert "Each pass hands its thickness to the next. All else starts afresh, including: hardness." in step.notes
    assert "start: 16" not in Path(campaign.runs[1].folder, "metadata.json").read_text().replace('"', "")


def test_more_state_and_a_value_for_each_pass(study):
    campaign = study(ROLL | {"hardness": 5}, repeat(carry=["thickness", "hardness"], each={"keeps": [0.5, 0.25, 1]}))
    assert thicknesses(campaign) == [8, 2, 2] and campaign.steps[0].results["hardness"].value == 8


def test_a_failed_pass_blocks_the_rest(study):
    campaign = study(ROLL | {"breaks_below": 5}, repeat(4))
    step = campaign.steps[0]
    assert (campaign.status, campaign.verdict, len(campaign.runs)) == ("partial", "unverified", 2)
    assert "thickness" not in step.results and "pass 2, so the passes after it were not run" in step.reading[0]


def test_an_unverified_pass_leaves_the_step_unverified(study):
    campaign = study(ROLL | {"unsure_below": 5}, repeat(2, each={"keeps": [0.25, 2]}))
    assert thicknesses(campaign) == [4, 8] and campaign.verdict == "unverified"


def test_a_moved_campaign_resumes_and_verifies(study, workspace, tmp_path):
    first = study(ROLL, repeat())
    moved = Path(shutil.move(workspace, tmp_path / "moved"))
    shutil.rmtree(moved / first.id / "runs/toy-pass-3")
    resumed = simwright.resume(first.id, workspace=moved)
    assert [a.ticket == b.ticket for a, b in zip(first.runs, resumed.runs, strict=True)] == [True, True, False]
    assert simwright.verify(first.id, workspace=moved).steps == resumed.steps == first.steps
    (moved / first.id / "runs/toy-pass-1/output.json").write_text("[7, 2]")
    failed = {(c.name, c.run) for c in simwright.verify(first.id, workspace=moved).checks if c.outcome == "failed"}
    assert {("exact", "toy-pass-1"), ("input_read_back", "toy-pass-2")} <= failed


def test_a_sweep_of_repeats(study):
    campaign = study(ROLL, {"kind": "sweep", "vary": {"keeps": [0.5, 0.25]}, "study": repeat(2)})
    results = campaign.steps[0].results
    assert campaign.verdict == "verified" and campaign.runs[-1].label == "keeps 0.25, pass 2"
    assert (results["by_pass"].value, results["by_keeps"].value) == ([[8, 4], [4, 1]], [4, 1])


@pytest.mark.parametrize(
    ("problem", "settings", "why"),
    [
        ({"kind": "decay"}, repeat(), "no state to hand"),
        (ROLL, repeat(carry=["colour"]), "It can carry: thickness, hardness"),
        (ROLL, repeat(each={"keeps": [1]}), "1 values for 3 passes"),
        (ROLL, repeat(1, each={"start": [1]}), "Remove one of the two"),
        (ROLL, {"kind": "sweep", "vary": {"keeps": [1]}, "study": {"kind": "converge"}}, "cannot run inside"),
    ],
)
def test_refusals(study, problem, settings, why):
    with pytest.raises(InputError, match=why):
        study(problem, settings)
