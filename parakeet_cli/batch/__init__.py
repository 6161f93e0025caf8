"""Many recordings: finding them, naming their outputs, and running them on one pool."""
