"""A person's or a model's own script or deck, for any engine."""

from pathlib import Path

from simwright.domains.scripts.engine import PythonEngine
from simwright.domains.scripts.problem import Script
from simwright.toolkit.registry import Domain

DOMAIN = Domain(problems=(Script,), engines=(PythonEngine(),), knowledge=Path(__file__).with_name("knowledge"))
