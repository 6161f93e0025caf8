"""Rules about written language, which need no audio and no model."""
