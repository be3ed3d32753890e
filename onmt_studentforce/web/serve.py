"""`serve`: the rounds of `fill` in a browser."""

import ipaddress
import os
import secrets
import socket
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

import psutil
import waitress

from onmt_studentforce.commands.preparation import KEYWORDS, typed_options
from onmt_studentforce.commands.serving.session import Session
from onmt_studentforce.config.defaults import LOCAL_HOST, PORT
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.support.files import AnyPath
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.web.routes import MOST_BYTES, make_app


def serve(
    table: AnyPath,
    *,
    host: str = LOCAL_HOST,
    port: int = PORT,
    keep: AnyPath | None = None,
    progress: bool | Listener = False,
    **options: Any,
) -> None:
    """Let people answer for a table's gaps in a browser, until this is interrupted.

    It prints the page's address, which holds the key, and opens a browser if there is one.

    Args:
        table: The path of a table. Each answer is saved to it.
        host: The address to listen on. With `0.0.0.0`, others on the network can come.
        port: 0 takes a free one.
        keep: A folder for the model, as for `fill`. By default one in the user's cache.
        progress: Print how the table was read to standard error.
        **options: The keywords for training and for reading that `train` lists.

    Raises:
        InputError: The table cannot be read, or the address cannot be listened on.
    """
    typed, listen = (
        typed_options(*split_keywords("serve", options, *KEYWORDS)),
        listener_for(progress),
    )
    with _bound(host, port) as listener:
        session = Session(Path(table), typed, Path(keep) if keep else None, listen)
        key, (bound, port, *_) = secrets.token_urlsafe(16), listener.getsockname()
        server = waitress.create_server(
            make_app(session, key, host),
            sockets=[listener],
            threads=8,
            max_request_body_size=MOST_BYTES,
        )
        with session:
            print(address := f"http://{_reachable(bound)}:{port}/{key}/", flush=True)
            listen(Notice(f"Whoever has this address can edit {session.path}. Ctrl-C ends it."))
            # With no display, a browser for the terminal would take it over.
            if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            server.run()


def _bound(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host or LOCAL_HOST, port), family=family)
    except (OSError, OverflowError) as error:
        cause, advice = getattr(error, "strerror", error), f"{option('port', 0)} takes a free port"
        raise InputError(f"cannot listen on {host}, port {port}: {cause}. {advice}") from None


def _reachable(bound: str) -> str:
    """An address for the link. If we listen on all of the machine's, one that others can reach."""
    if not ipaddress.ip_address(bound).is_unspecified:
        return f"[{bound}]" if ":" in bound else bound
    family = socket.AF_INET6 if ":" in bound else socket.AF_INET
    cards = psutil.net_if_addrs().values()
    own = [ipaddress.ip_address(x.address) for card in cards for x in card if x.family == family]
    outer = (str(x) for x in own if not x.is_loopback and not x.is_link_local)
    return _reachable(found) if (found := next(outer, None)) else "localhost"
