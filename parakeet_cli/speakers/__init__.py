"""Speaker diarization: pieces of speech are embedded, clustered into speakers, and named."""
