"""The tables of the pages about the plugin and the papers."""

import json

from manual import RESULTS, markdown


def downloads() -> str:
    """What each install route downloads, by system and Python."""
    cells: dict[str, dict[str, list[dict[str, float]]]] = {}
    for record in map(json.loads, (RESULTS / "wheels.jsonl").read_text().splitlines()):
        cells.setdefault(record["system"], {}).setdefault(record["python"], []).append(record)

    def cell(routes: list[dict[str, float]]) -> str:
        sizes = " / ".join(f"{route['gigabytes']:.1f}" for route in routes)
        return sizes if all(route["plugin"] for route in routes) else f"{sizes}, no plugin"

    heading = ["", *(f"Python {version}" for version in next(iter(cells.values())))]
    return markdown(heading, ([name, *map(cell, row.values())] for name, row in cells.items()))
