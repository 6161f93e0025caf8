"""The file formats. `write/` turns events into each one, and `read/` reads transcripts, subtitles and scripts."""
