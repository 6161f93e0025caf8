"""Decoding files, pipes and bytes into samples."""
