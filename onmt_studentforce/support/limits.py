"""The largest inputs that are accepted. docs/formats.md states them."""

MAX_WORD = 250  # characters of a lemma, or symbols of a form
MAX_TAGS = 100  # in one row
MAX_TOKENS = 500  # in one line of a corpus
MAX_ROWS = 1_000_000  # of a table or corpus that is held in memory
MAX_LINE = 100_000  # characters in one line of a table
MAX_N_BEST = 100  # forms for one word
MAX_CELLS = 5_000_000  # that are filled, in a workbook
MAX_WORKBOOK = 1_000_000_000  # bytes, unpacked
MAX_REPEATED = 200_000  # cells that an .ods file fills by repeating others
