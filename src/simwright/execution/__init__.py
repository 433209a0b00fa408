"""Where solver processes are started, and engines are found and installed."""
