"""Simwright's operations as tools for a model, defined once for MCP clients and for a configured model."""

from simwright.tools.box import INSTRUCTIONS, Reply, Toolbox

__all__ = ["INSTRUCTIONS", "Reply", "Toolbox"]
