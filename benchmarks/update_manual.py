"""Rewrites the manual's tables of figures from `results/`."""

from manual import PAGES, refreshed

if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text(encoding="utf-8")), encoding="utf-8")
