"""Many recordings at once: finding them, naming their outputs, and running a task for each."""
