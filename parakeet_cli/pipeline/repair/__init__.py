"""Decoding again what the model dropped, without inventing."""
