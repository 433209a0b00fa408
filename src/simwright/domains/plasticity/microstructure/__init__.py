"""Textures, grain maps, measured scans and pole figures. An orientation takes crystal vectors to sample vectors."""
