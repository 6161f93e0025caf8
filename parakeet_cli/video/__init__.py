"""The picture of a video: its frames and shot changes, and adding subtitles to it."""
