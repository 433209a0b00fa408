"""Wording that is easy to misread: each sentence gives the plan that it means, or a question."""

import math

import pytest

import simwright
from simwright.core.setup import complete
from simwright.domains.plasticity.problems.polycrystal import Polycrystal


def step(sentence, **more):
    return simwright.plan(sentence, **more).steps[0]


def problem(**fields):
    return complete(Polycrystal, fields, {}).problem


@pytest.mark.parametrize(
    ("fields", "axis"),
    [
        ({"material": "ZX31", "texture": "fibre_0001"}, "z"),
        ({"texture": "fibre_111", "direction": "x"}, "z"),
        ({"texture": "fibre_111", "direction": "y"}, "z"),
        ({"texture": "fibre_111"}, "x"),
        ({"texture": "fibre_111", "direction": "y", "grains": 1}, "y"),
        ({"material": "ZX31", "texture": "fibre_0001", "grains": 1}, "x"),
    ],
)
def test_a_fibre_does_not_turn_with_the_load(fields, axis):
    assert problem(**fields).fibre_axis == axis


def test_the_tables_lists_follow_the_families():
    assert problem(material="ZX31", families=["pyramidal_ca", "basal"]).s0 == (30, 3)
    assert problem(material="Fe", families=["112"]).ss == (412,)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("ZX31 in tension to 2%, basal slip only", {"families": "basal", "twinning": False}),
        (
            "ZX31 in tension with only basal and prismatic slip and twinning",
            {"families": ["basal", "prismatic"], "twinning": True},
        ),
        ("ZX31 in tension, slip only", {"families": None, "twinning": False}),
        ("ZX31 in tension, show the basal slip activity", {"families": None}),
        ("ZX31 in tension, basal slip resistance 5 MPa", {"families": None, "s0_basal": "5 MPa"}),
        ("Ferrite in tension with only {110} slip", {"families": "110"}),
        ("Ferrite in tension, {110} planes only", {"families": "110"}),
        ("Ferrite in tension, slip on {112} planes only", {"families": "112"}),
        ("Ferrite in tension with {110}<111> slip", {"families": "110"}),
        ("Ferrite in tension, only the {110} pole figure", {"families": None}),
        ("Copper in tension with {111}<110> slip", {"families": None}),
        ("Copper in tension with Voce hardening", {"a": 1}),
        ("Pull ZX31 with a basal fibre along the fibre axis to 2%", {"direction": "z"}),
        ("Pull basal textured ZX31 along the c-axis to 2%", {"direction": "z"}),
        ("Basal textured ZX31 in tension and compression to 2%", {"direction": "x"}),
        ("Copper with a [111] fibre along RD, tension in TD", {"fibre_axis": "x", "direction": "y"}),
    ],
)
def test_what_is_stated(sentence, expected):
    stated = step(sentence).problem
    assert {name: stated.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("words", "loading", "path"),
    [
        ("tension to 1% then compression to 1%", "tension", [0.01, -0.01]),
        ("compress to 2% then tension to 1%", "compression", [0.02, -0.01]),
        ("strain to -1% then to +1%", "compression", [0.01, -0.01]),
        ("compress to -2% then back to -1%", "compression", [0.02, 0.01]),
        ("compress to 2% then reverse to -2%", "compression", [0.02, -0.02]),
        ("compress to 3% and then reverse the load to 3% tension", "compression", [0.03, -0.03]),
        ("pull to 2% followed by compression to -1%, then pull to 3%", "tension", [0.02, -0.01, 0.03]),
        ("tension to 2%, then to 1% in compression", "tension", [0.02, -0.01]),
        ("shear to 0.5 then shear to -0.5", "shear", [0.5, -0.5]),
        ("take 50 grains, then compress to 2%", "compression", [0.02]),
    ],
)
def test_strains_are_in_the_sense_of_the_first_loading(words, loading, path):
    found = step(f"Copper polycrystal, {words}")
    assert (found.problem["loading"], found.study) == (loading, None)
    assert [found.problem["strain"], *found.problem.get("then_to", [])] == path


@pytest.mark.parametrize(
    "words",
    [
        "along RD, TD and ND",
        "along x, y and z",
        "along RD, TD or ND",
        "in the rolling, transverse and normal directions",
        "along x, along y and along z",
    ],
)
def test_a_list_of_directions_is_a_sweep(words):
    found = step(f"Basal textured ZX31 in tension to 2% {words}")
    assert found.study["vary"] == {"direction": ["x", "y", "z"]}


@pytest.mark.parametrize(
    ("words", "strains"),
    [
        ("in passes of 0.1, 0.2 and 0.3", [0.1, 0.2, 0.3]),
        ("in three passes of 0.1, 0.1 and 0.3 true strain", [0.1, 0.1, 0.3]),
        ("in passes of 10% and 20% reduction", [-math.log(0.9), -math.log(0.8)]),
        ("to 50% reduction in 5 passes", [math.log(2) / 5] * 5),
        ("by 50% in 5 passes, with the peak after each pass", [math.log(2) / 5] * 5),
        ("in 4 passes to a strain of 1", [0.25] * 4),
        ("in 2 passes, each to a strain of 0.2", [0.2] * 2),
        ("in 2 passes of 0.2 and report the total slip", [0.2] * 2),
    ],
)
def test_the_strain_of_each_pass(words, strains):
    found = step(f"Roll ZX31 {words}")
    each = found.study.get("each", {}).get("strain") or [found.problem["strain"]] * found.study["passes"]
    assert each == pytest.approx(strains, abs=1e-6)


@pytest.mark.parametrize(
    ("sentence", "asked"),
    [
        ("Copper, tension to 2% then shear to 0.1", "then shear"),
        ("Copper, tension to 2% then compression", "then compression"),
        ("Copper, tension to 2% then compress by 1%", "then compress"),
        ("Copper, tension to 2% then 2% compression", "then 2% compression"),
        ("Copper, tension to 2% then reverse to 1%", "ends at"),
        ("Copper, tension to 2% then unload to zero", "ends at"),
        ("Copper, compress to 2% then to -3%", "ends at"),
        ("Copper in pure shear to 0.5", "named loadings"),
        ("Copper in plane strain tension to 0.1", "named loadings"),
        ("Roll ZX31 in 5 passes of 0.1 and 0.2", "each pass"),
        ("Roll copper, 50% reduction, 5 passes", "in total"),
        ("ZX31 basal texture, compress along ND and RD", "start with a basal texture"),
        ("ZX31 basal texture, tension to 2%", "start with a basal texture"),
        ("Compress rolled copper to 0.3", "texture has the rolled"),
        ("Tension of rolled ZX31", "texture has the rolled"),
        ("Compare basal slip only with all slip systems in ZX31 tension", "all slip"),
        ("Roll ZX31 in passes of 0.1", "How many passes"),
        ("ZX31 in tension, show the basal slip", "only slip allowed"),
        ("ZX31 in tension without prismatic slip", "prismatic slip"),
        ("Ferrite in tension, only {123} slip", "needs its s0"),
        ("Ferrite in tension, basal slip only", "no slip family"),
    ],
)
def test_doubt_is_a_question(sentence, asked):
    with pytest.raises(simwright.InputError, match=asked):
        simwright.plan(sentence)


def test_a_follow_up_adds_or_goes_on():
    first = simwright.run("Tension of 8 copper grains to 0.5%").id
    assert step("also aluminium", from_id=first).study["vary"] == {"material": ["Cu", "Al"]}
    assert step("also along y", from_id=first).study["vary"] == {"direction": ["x", "y"]}
    assert step("same with aluminium", from_id=first).study is None
    assert step("then compress to 1%", from_id=first).problem["then_to"] == [-0.01]


def test_the_fitted_set_up_is_for_comparing_with_data(shared):
    curve = shared / "crystal_plasticity/case1_316L/SS316L_experiment.txt"
    assert step("316L in tension to 0.3%").assumed["model"].value == "taylor"
    assert step("316L in tension to 0.3%", files=[curve]).assumed["model"].value == "fe"
