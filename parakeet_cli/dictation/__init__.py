"""Dictation: a model that stays loaded, the subcommands that control it, and the desktop that gets its text."""
