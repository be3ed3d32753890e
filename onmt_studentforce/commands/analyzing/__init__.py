"""What `analyze` reads, and how its output is scored."""
