"""The embedded grain-growth solver: arrays in, arrays out, no files."""
