"""A window to words: encoding, greedy decoding, hotwords and language."""
