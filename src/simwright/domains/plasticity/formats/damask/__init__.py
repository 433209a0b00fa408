"""DAMASK's files, in the numbering of version 3.1. Its inputs are in Pa."""
