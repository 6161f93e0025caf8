"""Samples to windows: levels, voice activity and where to cut."""
