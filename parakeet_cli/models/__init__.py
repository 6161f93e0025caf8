"""Finding, building and running models."""
