"""The ONNX Runtime back end, for CPUs. `graphs/` writes our own graphs, and `layouts` runs those and other people's."""
