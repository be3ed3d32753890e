import pytest
from manual import PAGES, refreshed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_table_of_figures_is_its_record(page):
    text = page.read_text(encoding="utf-8")
    assert refreshed(text) == text, "run benchmarks/update_manual.py"
