"""A table's layout: its possible readings are listed, scored in one way, and the best is taken."""
