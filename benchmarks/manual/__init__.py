"""Writes the manual's tables of figures from their records in `results/`.

A page marks a table's place as `<!-- table: MODULE.FUNCTION -->` ... `<!-- end -->`. That function
of this package takes no arguments, and returns the Markdown.
"""

import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_MARKED = re.compile(r"(<!-- table: (\w+)\.(\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def markdown(heading: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Lay out a Markdown table."""
    first, *rest = ("| " + " | ".join(map(str, row)) + " |" for row in (heading, *rows))
    return "\n".join([first, "|---" * len(heading) + "|", *rest])


def refreshed(page: str) -> str:
    """Rebuild each marked table of a page."""

    def table(match: re.Match[str]) -> str:
        start, module, function, end = match.groups()
        return f"{start}\n{getattr(import_module(f'{__name__}.{module}'), function)()}\n\n{end}"

    return _MARKED.sub(table, page)
