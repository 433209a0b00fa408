"""The finite-element problems."""

from simwright.domains.fem.problems.electromagnetism import Magnetostatics, Maxwell
from simwright.domains.fem.problems.flow import NavierStokes, Stokes
from simwright.domains.fem.problems.heat import Heat
from simwright.domains.fem.problems.pde import Pde, ReactionDiffusion
from simwright.domains.fem.problems.scalar import ConvectionDiffusion, Helmholtz, Poisson, Wave
from simwright.domains.fem.problems.solids import Contact, Elasticity, Hyperelasticity, Plasticity, Vibration

PROBLEMS = (
    *(Poisson, Heat, Elasticity, Hyperelasticity, Plasticity, Contact, Vibration, Stokes, NavierStokes),
    *(ConvectionDiffusion, ReactionDiffusion, Helmholtz, Wave, Maxwell, Magnetostatics, Pde),
)
