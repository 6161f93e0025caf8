"""The file formats: `write/` turns events into each, and `read/` takes transcripts, subtitles and scripts back."""
