"""A model as one ONNX file: a student that is distilled from it, its graph, and what runs that."""
