"""The ways in. They have no logic of their own."""
