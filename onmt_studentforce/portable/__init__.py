"""A model as one ONNX file: a network that is distilled from it, its graph, and what runs that."""
