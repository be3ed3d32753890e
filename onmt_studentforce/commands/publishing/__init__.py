"""A table as a dictionary of words, and as the files of a spell checker and a keyboard."""
