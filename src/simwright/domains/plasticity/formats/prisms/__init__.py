"""PRISMS-Plasticity's files. Its decks are in MPa."""
