"""Crystal plasticity."""
