"""Encoder frames to hypotheses."""
