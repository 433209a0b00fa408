from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import simwright
from simwright.core.setup import complete
from simwright.domains.phase_field.moose import deck
from simwright.domains.phase_field.moose.case import read_case
from simwright.domains.phase_field.moose.writer import write_deck
from simwright.domains.phase_field.problems.grain_growth.problem import GrainGrowth

COPPER = write_deck(complete(GrainGrowth, {}, {}).problem)


def case_of(text):
    return read_case(deck.parse(text, "deck.i"), "deck")


def flat(block):
    """Parameter -> value. Blocks that hold one object are keyed by its type, since names are free."""
    found = {}
    for name, (words, _) in block.parameters.items():
        with suppress(ValueError):
            words = [float(word) for word in words]
        found[name] = words
    for name, inner in block.blocks.items():
        key = (
            inner.parameters["type"][0][0] if "type" in inner.parameters else "*" if block.name == "Periodic" else name
        )
        found |= {f"{key}/": []} | {f"{key}/{path}": value for path, value in flat(inner).items()}
    return found


def test_block_by_block_against_the_experts_deck(reference):
    """Whatever the experts set, ours sets alike, but for these equivalents."""
    equivalent = {
        "Mesh": {"nx", "ny", "nz", "xmin", "ymin", "zmin", "zmax"},  # defaults, and a base that resolves the interface
        "AuxKernels": {"BndsCalcAux/execute_on"},  # also at the start
        "Postprocessors": {"active"},  # names the only block
        "Outputs": {"exodus"},  # as a block, at chosen times
    }
    experts, ours = deck.read(reference / "moose/examples/grain_growth_2D_voronoi.i"), deck.parse(COPPER, "ours")
    assert len(experts.blocks) == 13
    for name, block in experts.blocks.items():
        mine = flat(ours.blocks[name])
        assert {path for path, value in flat(block).items() if mine.get(path) != value} == equivalent.get(name, set())
    assert flat(ours.blocks["Outputs"])["Exodus/type"] == ["Exodus"]


def test_the_experts_deck_runs_as_it_stands(reference):
    campaign = simwright.run(reference / "moose/examples/grain_growth_2D_voronoi.i")
    assert (campaign.verdict, campaign.runs[0].results["final_grains"].value) == ("verified", 13)


@pytest.mark.parametrize(
    ("mesh", "refine", "cells"), [(40, True, 320), (30, True, 480), (300, True, 300), (128, False, 128)]
)
def test_a_stated_mesh_is_the_base_mesh(mesh, refine, cells):
    case = case_of(write_deck(complete(GrainGrowth, {"mesh": mesh, "refine": refine}, {}).problem))
    assert (case.base, case.cells) == ((mesh, mesh), (cells, cells))


def test_mobility_is_that_of_moose():
    assert case_of(COPPER).material.reduced_mobility == pytest.approx(4.69991, rel=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("type = GBEvolution", "type = GBAnisotropy", r"deck.i:\d+.*GBAnisotropy"),
        ("wGB = 14", "wGB = 14\nGBMobility = 1e-8", r"deck.i:\d+.*GBMobility"),
        ("[PolycrystalKernel]", "[PolycrystalKernel]\nc = particles", "'c' of .Kernels/PolycrystalKernel"),
        ("[Kernels]", "[Kernels]\n[drag]\ntype = ACGBPoly\n[]", "ACGBPoly"),
        ("op_num = 15", "op_num = 15\nf0s = 0.2", "f0s"),
        ("T = 450", "T = temperature", "must be a number"),
        ("T = 450", "T = nan", "out of range"),
        ("T = 450", "T = 450\nT = 500", "twice"),
        ("start_time = 0", "num_steps = 3", "num_steps"),
        ("flood_counter = grain_tracker", "flood_counter = other", "no such object"),
        ("fields/grains", "../grains", "inside the run's folder"),
        ("[Outputs]", "[Outputs]\n[open]", "syntax error"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(old, new, named):
    with pytest.raises(simwright.InputError, match=named):
        case_of(COPPER.replace(old, new))


@pytest.mark.parametrize("saved", [COPPER.replace("\n", "\r\n"), "\ufeff" + COPPER, COPPER.replace("  ", "\t")])
def test_deck_as_editors_save_it(tmp_path, saved):
    (tmp_path / "deck.i").write_bytes(saved.encode())
    assert read_case(deck.read(tmp_path / "deck.i"), "deck") == case_of(COPPER)


@pytest.mark.parametrize("text", ["", "\n", "# only a comment\n", "\0[Mesh]"])
def test_a_file_without_blocks_is_refused(text):
    with pytest.raises(simwright.InputError, match="not a MOOSE input file"):
        case_of(text)


@given(st.integers(0, len(COPPER)), st.integers(0, 30), st.text("[]='\"#\n ./-019ex${}", max_size=4))
def test_a_damaged_deck_gives_a_case_or_a_message(at, length, inserted):
    with suppress(simwright.InputError):
        assert min(case_of(COPPER[:at] + inserted + COPPER[at + length :]).cells) > 0
