"""The fields of science. Each registers through the `simwright.domains` entry point, as a plugin does."""
