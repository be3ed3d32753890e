"""How `check` finds the doubtful cells of a table."""
