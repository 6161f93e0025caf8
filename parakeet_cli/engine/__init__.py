"""Running the pipeline: loading a model, scheduling its work, and the sessions through which clients use it."""
