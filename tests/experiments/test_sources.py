import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from onmt_studentforce import InputError
from onmt_studentforce.experiments.sources import Sources


def test_downloads_are_checked_and_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "upstream").write_bytes(b"a\tb\tN\n")
    good = hashlib.sha256(b"a\tb\tN\n").hexdigest()
    files = {
        "good": {"path": "upstream", "sha256": good},
        "changed": {"path": "upstream", "sha256": "0" * 64},
        "gone": {"path": "gone", "sha256": good},
    }
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sources = Sources(
            index={"task": {"url": f"http://127.0.0.1:{server.server_port}", "files": files}}
        )
        assert sources.path("task/good").read_bytes() == b"a\tb\tN\n"
        for name, cause in ("changed", "SHA256"), ("gone", "404"):
            with pytest.raises(InputError, match=cause):
                sources.path(f"task/{name}")
        server.shutdown()
    assert sources.path("task/good").read_bytes() == b"a\tb\tN\n"
    assert [path.name for path in (tmp_path / "cache").rglob("*") if path.is_file()] == ["good"]


def test_the_pinned_checksums_are_those_of_the_data(shared):
    pinned, local = Sources(), Sources(shared)
    names = [
        f"{dataset}/{name}" for dataset, entry in pinned.index.items() for name in entry["files"]
    ]
    assert len(names) == 63 and list(map(pinned.checksum, names)) == list(
        map(local.checksum, names)
    )


def test_a_treebank_becomes_lines_of_text(tmp_path):
    words = "1-2\tAm", "1\tAn", "2\tdem", "3\tTag"
    sentence = "# text = Am Tag\n" + "".join(word + "\t_" * 8 + "\n" for word in words) + "\n"
    (tmp_path / "pud").mkdir()
    (tmp_path / "pud/news.de.conllu").write_bytes(upstream := sentence.encode() * 3)
    files = {"news.de": {"path": "", "sha256": hashlib.sha256(upstream).hexdigest()}}
    sources = Sources(index={"pud": {"url": "", "treebank": 2, "files": files}})
    assert sources.download("pud/news.de", tmp_path).read_text() == "an dem tag\n" * 2
