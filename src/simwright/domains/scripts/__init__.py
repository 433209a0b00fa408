"""A person's or a model's own script or deck, for any engine."""

from simwright.domains.scripts.engine import PythonEngine
from simwright.domains.scripts.problem import Script
from simwright.toolkit.registry import Domain

DOMAIN = Domain(problems=(Script,), engines=(PythonEngine(),))
