"""MOOSE's input and output formats, usable with no solver."""
