"""Files, pipes and bytes to samples."""
