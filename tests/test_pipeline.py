"""Repairs, failures and plugins, with engines whose solver has a planted fault."""

from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import pytest

import simwright
from simwright.agents.skeptic import weigh
from simwright.core.engine import Command
from simwright.core.findings import Check, Findings, Result
from simwright.domains.phase_field.engines.embedded import EmbeddedEngine
from simwright.toolkit import registry

SMALL = "grain growth, 8 grains in a 400 nm box for 1000 ns"


@pytest.fixture
def plant(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))

    def planted(fault):
        monkeypatch.setattr(EmbeddedEngine, "commands", lambda _, deck: [Command("faulty_solver", (fault, deck.name))])

    return planted


def test_divergence_is_repaired_and_the_attempt_is_kept(plant):
    plant("nan_unless_limited")
    campaign = simwright.run(SMALL)
    run = campaign.runs[0]
    assert (campaign.verdict, run.attempts) == ("verified", 2)
    assert "+  dtmax" in Path(run.folder, "attempts/1/repair.diff").read_text()
    assert "no longer finite" in Path(run.folder, "attempts/1/run.log").read_text()
    assert simwright.verify(campaign.id).verdict == "verified"


def test_attempts_are_bounded_and_a_stated_value_is_never_repaired(plant):
    plant("nan")
    assert [(run.status, run.attempts) for run in simwright.run(SMALL).runs] == [("failed", 3)]
    campaign = simwright.run(f"{SMALL}, time step 10 ns")
    assert (campaign.status, campaign.exit_status, campaign.runs[0].attempts) == ("failed", 1, 1)


def test_success_with_cut_off_output_is_a_failure(plant):
    plant("stops_early")
    campaign = simwright.run(SMALL)
    assert (campaign.status, campaign.verdict) == ("failed", "unverified")
    assert "stops at time 500 of 1000" in campaign.runs[0].failure


def test_a_killed_worker_fails_only_its_own_point(plant):
    plant("killed_at_500")
    campaign = simwright.run(f"{SMALL} at 450, 500 and 550 K", cores=1)
    assert [run.status for run in campaign.runs] == ["finished", "failed", "finished"]
    assert (campaign.status, campaign.verdict, campaign.exit_status) == ("partial", "unverified", 1)


def test_one_run_at_the_wrong_temperature_is_caught_across_runs(plant):
    plant("warm_at_500")
    campaign = simwright.run(f"{SMALL} at 450, 500 and 550 K")
    assert [check.name for check in campaign.checks if check.outcome == "failed"] == ["arrhenius_across_runs"]


def test_a_coarse_mesh_that_was_only_assumed_is_refined():
    plan = simwright.plan("grain growth at 600 K")
    plan.steps[0].assumed["cells_per_width"].value = 1.8
    campaign = simwright.run(plan)
    assert (campaign.verdict, campaign.runs[0].attempts) == ("verified", 2)
    assert campaign.runs[0].results["final_grains"].value == 6


def test_product_and_zip_sweeps():
    product = simwright.run(f"{SMALL} at 450 and 500 K, seeds 1 and 2")
    assert len(product.runs) == 4
    assert product.steps[0].results["activation_energy"].value == pytest.approx([0.23, 0.23], abs=0.005)
    paired = simwright.run(f"{SMALL} at 450 and 500 K, seeds 1 and 2 respectively")
    assert [run.label for run in paired.runs] == ["450 K, seed 1", "500 K, seed 2"]
    assert paired.steps[0].results == {}


def test_a_wanted_result_that_one_series_lacks_is_not_verified():
    campaign = simwright.run(f"{SMALL} in copper and molybdenum at 500 and 550 K; fit the activation energy")
    assert campaign.verdict == "unverified"
    assert "Activation energy could not be measured" in campaign.steps[0].basis


def test_users_text_stays_text_in_the_report():
    plan = simwright.plan(SMALL)
    plan.request = "<script>alert(1)</script> [x](y) | ```"
    campaign = simwright.run(plan)
    html = Path(campaign.report).read_text("utf-8")
    assert "<script>" not in html
    assert html.count('src="data:image/png') == html.count("src=") == 3
    assert simwright.report_path(campaign.id, markdown=True).read_text("utf-8").startswith(r"# \<script\>alert(1)")


def test_only_passed_evidence_verifies():
    def verdict(*checks, wanted=()):
        return weigh([Findings({"x": Result(value=1)}, list(checks))], ["x"], wanted, 0)[0]

    sane, evidence = Check(name="a", tolerance=1), Check(name="b", tolerance=1, covers=("x",))
    assert verdict(sane.judge(0, "", "")) == "unverified"
    assert verdict(evidence.skip("")) == "unverified"
    assert verdict(evidence.judge(0, "", ""), wanted=["y"]) == "unverified"
    assert verdict(evidence.judge(0, "", ""), sane.skip("")) == "verified"
    assert verdict(evidence.judge(0, "", ""), sane.judge(float("nan"), "", "")) == "refuted"


def test_a_broken_plugin_disables_only_itself(monkeypatch, caplog):
    broken = EntryPoint("broken", "no_such_module:DOMAIN", "simwright.domains")
    monkeypatch.setattr(registry, "entry_points", lambda group: [broken, *entry_points(group=group)])
    found = registry.domains.__wrapped__()
    assert "grain_growth" in [problem.kind for domain in found for problem in domain.problems]
    assert "'broken' is disabled" in caplog.text
