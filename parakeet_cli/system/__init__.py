"""What the program needs from the operating system: files, caches, cores and processes."""
