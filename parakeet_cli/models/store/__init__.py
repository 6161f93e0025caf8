"""Finding, downloading and caching models."""
