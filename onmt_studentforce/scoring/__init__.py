"""Scores and error analysis. Nothing here imports torch."""
