"""The ONNX Runtime back end, for CPUs: `graphs/` writes the graphs, and `native` and `exported` run them."""
