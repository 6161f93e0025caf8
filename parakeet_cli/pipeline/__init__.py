"""Audio blocks in, events out. Positions in here are encoder frames."""
