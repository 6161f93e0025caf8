"""Putting a known text on the clock of a transcript: word by word, or cue by cue."""
