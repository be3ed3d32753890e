"""Which of a table's forms are ours: the column `guessed`, and the record beside a text file."""
