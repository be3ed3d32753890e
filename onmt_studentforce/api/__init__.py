"""Training, saving and using a model without knowing OpenNMT-py."""
