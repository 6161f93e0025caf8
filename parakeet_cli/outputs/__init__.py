"""Output files on disk: what each was made from, and whether it may be written or replaced."""
