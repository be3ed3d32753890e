"""Tables, symbols and alignments. Nothing here imports torch."""
