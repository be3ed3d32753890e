"""The served page's requests: who may make them, and which method of the session each calls."""

import hmac
import io
import ipaddress
import socket
import zipfile
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, request, send_file

from onmt_studentforce.commands.publishing.dictionary import State
from onmt_studentforce.commands.serving.session import Session
from onmt_studentforce.commands.serving.sheet import Conflict, Edit
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import command_line
from onmt_studentforce.web.page import outline, packed, render, special_letters
from onmt_studentforce.web.publish import check_language, published

MOST_BYTES = 500_000  # of a request
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "connect-src 'self'; frame-ancestors 'none'; img-src data:",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(session: Session, key: str, host: str) -> Flask:
    """The application, with all of its routes under the `key`."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
    app.register_blueprint(_routes(session), url_prefix=f"/{key}")

    @app.before_request
    def admit() -> None:
        if not hmac.compare_digest(request.path.split("/")[1].encode(), key.encode()):
            abort(403, "Open the whole address that studentforce serve printed when it last began.")
        own = f"http://{request.host}"
        if not _is_ours(request.host, host) or request.headers.get("Origin", own) != own:
            abort(403, "This request came through another site.")

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 409 if isinstance(error, Conflict) else 422

    return app


def _is_ours(header: str, host: str) -> bool:
    """Another site can point a name of its own at us, but neither a number nor one of these."""
    with suppress(ValueError):
        name, machine = urlsplit(f"//{header}").hostname or "", socket.gethostname().lower()
        is_named = name in ("localhost", host.lower(), machine, f"{machine}.local")
        return is_named or bool(ipaddress.ip_address(name))
    return False


def _field(values: Any, name: str, *kinds: type) -> Any:
    """A value of a request's JSON, which has to be of one of these kinds."""
    if not isinstance(values, dict) or not isinstance(values.get(name), kinds or str):
        abort(400, f"The request lacks its {name}.")
    return values.get(name)


def _edit(values: Any) -> Edit:
    word, about, seen, state, text = (
        _field(values, x) for x in ("word", "about", "seen", "state", "text")
    )
    confidence = _field(values, "confidence", int, float, type(None))
    if state not in [*State] or not 0 <= (confidence or 0) <= 1:
        abort(400, "The edit has no such state or confidence.")
    label = _field(values, "label", str, type(None))
    return Edit(word, about, label, seen, State(state), text, confidence)


def _routes(session: Session) -> Blueprint:
    routes = Blueprint("sheet", __name__)

    @routes.get("/")
    def page() -> str:
        data = outline(session.dictionary(), "") | {"workbook": session.workbook_name}
        return render("served.html.jinja", session.path.name, data=data)

    @routes.post("/news")
    def news() -> dict[str, Any]:
        asked = request.json
        cells = _field(asked, "skipped", list)
        skipped = {(_field(x, "word"), _field(x, "cell", int)) for x in cells}
        since, page, asking = (
            _field(asked, "since", int),
            *(_field(asked, x) for x in ("page", "asking")),
        )
        found = session.news(since, page, asking, skipped)
        whole = found.dictionary
        return {
            "version": found.version,
            "outline": whole
            and outline(whole, "")
            | {"letters": special_letters(whole), "hasGloss": bool(whole.glosses)},
            "words": packed(found.entries),
            "questions": [question._asdict() for question in found.questions],
            "status": found.status._asdict(),
            "doubts": found.doubts and [doubt._asdict() for doubt in found.doubts],
        }

    @routes.post("/questions")
    def questions() -> list[dict[str, Any]]:
        return [question._asdict() for question in session.questions(_field(request.json, "word"))]

    @routes.post("/edit")
    def edit() -> dict[str, Any]:
        undoing, is_saved = session.edit([*map(_edit, _field(request.json, "edits", list))])
        return {"undo": [each._asdict() for each in undoing], "saved": is_saved}

    @routes.post("/add")
    def add() -> dict[str, Any]:
        values = (_field(request.json, name) for name in ("headword", "gloss", "kind"))
        return {"word": session.add(*values), "saved": True}

    @routes.post("/remove")
    def remove() -> dict[str, Any]:
        session.remove(_field(request.json, "word"))
        return {"saved": True}

    @routes.post("/check")
    def check() -> dict[str, Any]:
        session.check()
        return {}

    @routes.post("/workbook")
    def workbook() -> Response:
        return send_file(io.BytesIO(session.workbook()), download_name=session.workbook_name)

    @routes.post("/published")
    @command_line()
    def site() -> Response:
        language, title = (_field(request.json, name).strip() for name in ("language", "title"))
        check_language(language)
        files, _ = published(session.dictionary(), language, title or session.path.stem)
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, each in files.items():
                archive.writestr(name, each)
        content.seek(0)
        return send_file(content, download_name=f"{language}.zip")

    return routes
