"""The input that the embedded solver is given: a real code's wherever one can express the case."""

import numpy as np

from simwright.domains.plasticity.case import Case
from simwright.domains.plasticity.formats.damask import writer as damask
from simwright.domains.plasticity.formats.prisms import writer as prisms
from simwright.domains.plasticity.formats.validity import check_case


def write_case(case: Case) -> dict[str, str]:
    """File name -> text, the main file first."""
    check_case(case)
    if not any(prisms.obstacles(case)):
        return prisms.write(case)
    # DAMASK's input fixes the order of the systems, and the columns of `Solution.slip` must keep the case's.
    is_in_order = all((np.diff(damask.places(crystal)) > 0).all() for crystal in case.crystals)
    return damask.write(case, own=any(damask.obstacles(case)) or not is_in_order)
