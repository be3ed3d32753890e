"""The tables of the page about `publish`."""

from records import read_records

from manual import markdown


def spelling() -> str:
    """Each table's spell checker: its size beside affixcompress's, and its errors."""
    rows = (
        [
            each["table"],
            f"{each['words']:,}",
            *(f"{each[name] / 1000:.0f}" for name in ("bytes", "peer_bytes")),
            sum(count for name in ("hunspell", "nuspell") for count in each[name].values()),
        ]
        for each in read_records("publishing")
    )
    return markdown(["Table", "Words", "kB", "`affixcompress`", "Errors"], rows)


def speed() -> str:
    """How quick the page of the largest table is."""
    (each,) = (record for record in read_records("publishing") if "seconds" in record)
    return (
        f"The 1,000 {each['table']} take {each['seconds']} s of processor time. Their page has "
        f"{each['page_bytes'] / 1000:.0f} kB, opens in {each['opening_ms']} ms, and answers a key "
        f"within {each['keystroke_ms']} ms."
    )
