"""Only a run whose time can be foreseen is called brief."""

import pytest

from simwright.core.setup import complete
from simwright.domains.fem.engines.ngsolve_engine import NGSolveEngine
from simwright.domains.fem.problems.scalar import Poisson

SQUARE = {"geometry": {"shape": "rectangle", "size": [1, 1]}, "source": 1, "conditions": [{"at": "all", "value": 0}]}


@pytest.mark.parametrize(
    ("changes", "brief"),
    [
        ({}, True),
        ({"source": "sin(90 x)", "mesh_size": 0.05}, True),
        ({"source": "sin(90 x)"}, False),
        ({"mesh_size": 0.002}, False),
        ({"tolerance": 1e-9}, False),
        ({"duration": 1}, False),
        ({"geometry": {"shape": "box", "size": [1, 1, 1]}}, False),
    ],
)
def test_brief(changes, brief):
    assert NGSolveEngine().cost(complete(Poisson, SQUARE | changes, {}).problem).brief == brief
