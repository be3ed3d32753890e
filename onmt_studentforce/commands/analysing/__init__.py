"""What `analyze` does with treebanks, and how its output is scored."""
