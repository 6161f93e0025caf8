"""Speech recognition, from a window of samples to timed words.

In the order in which a window meets them: `chunking`, `recognise` (which calls `encoder`, `decoder` and `tdt`),
`stitching`, and `timeline` (which calls `eou` and `gaps`). `engine/stream.py` drives them.
"""
