"""Where solver processes are started."""
