"""Audio to windows, and each window to its words. Positions in here are encoder frames."""
