"""Dictation: a model that stays loaded, the verbs that reach it, and the desktop that gets its text."""
