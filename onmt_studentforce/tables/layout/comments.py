"""Blank lines and comments, which no format needs to see."""

from onmt_studentforce.data.tags import looks_like_tags
from onmt_studentforce.tables.cells import Record, clean
from onmt_studentforce.tables.reading import Purpose


def blank_or_comment(record: Record, purpose: Purpose, typed: bool) -> str:
    """`blank` or `comment`, or nothing if the record may hold a word.

    A `#` with no blank after it may begin a word, so it takes more to make a comment.
    """
    if record.cells and record.cells[0].isalpha():
        return ""
    if not clean(record.cell(0)) and not any(map(clean, record.cells)):
        return "" if typed and purpose is Purpose.FILL else "blank"  # Each row gets an answer.
    first, *rest = record.cells
    if typed or first[:1] not in "#`s":
        return ""
    is_marked = first.startswith(("# ", "```", "sep=")) and not any(map(looks_like_tags, rest))
    return (
        "comment" if is_marked or first.startswith("#") and " " in first and not any(rest) else ""
    )
