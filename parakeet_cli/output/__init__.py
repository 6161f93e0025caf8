"""Events to sentences, cues and text in each format."""
