"""Finite-element code that needs no Simwright, so that it also runs in an external engine's environment.

Its modules import only each other, NumPy, SciPy and that engine. They are copied into the run folder as `support`,
and so is `toolkit.estimates`, the one exception.
"""
