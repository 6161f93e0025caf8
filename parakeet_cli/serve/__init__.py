"""`parakeet serve`: other programs' protocols, in front of one engine. There is no speech logic in here."""
