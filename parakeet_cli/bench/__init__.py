"""Data sets, scoring and measuring, for `parakeet bench`."""
