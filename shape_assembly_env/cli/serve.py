"""`shape-assembly serve`."""

import re
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

import psutil
import segno
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Route

from ..app.server import Server
from ..internal.storage import locked

_MOST_BYTES = 2**26
_NO_EMBEDDING = [("X-Frame-Options", "DENY"), ("Cross-Origin-Resource-Policy", "same-origin")]
_HEADERS = [("Cache-Control", "no-cache"), *_NO_EMBEDDING]


@dataclass(frozen=True)
class ServeFlags:
    """Take photos, solve and build in a browser. Ctrl-C ends it, and loses nothing.

    Example: shape-assembly serve --phone
    """

    folder: Path = Path("my-puzzles")
    """Where the puzzles are kept."""
    phone: bool = False
    """Open the app to the local network, for anyone who has its secret link."""
    address: str | None = None
    """With --phone: this computer's address on that network, if the first guess is wrong."""
    port: int = 8642


def run(options: ServeFlags) -> None:
    address = (options.address or _network_address()) if options.phone else "127.0.0.1"
    secret = f"/{secrets.token_urlsafe(16)}/" if options.phone else "/"
    with locked(options.folder), socket.create_server((address, options.port)) as listener:
        hosts = [f"{name}:{listener.getsockname()[1]}" for name in (address, "localhost")]
        server = Server(options.folder, hosts, secret)
        if options.phone:
            segno.make_qr(f"http://{hosts[0]}{secret}").terminal(compact=True)
            print("This link is not encrypted, so use it only on a network that you trust.")
        print(f"Open http://{hosts[0]}{secret}", flush=True)
        route = Route("/{path:path}", server.respond, methods=["GET", "POST", "PATCH", "DELETE"])
        app = Starlette(routes=[route], max_body_size=_MOST_BYTES)
        try:
            uvicorn.Server(uvicorn.Config(app, headers=_HEADERS, log_level="error")).run([listener])
        finally:
            for puzzle in server.puzzles.values():
                puzzle.stop.set()


def _network_address() -> str:
    """Home routers give out 192.168.x.x or 10.x.x.x. Containers mostly have 172.x.x.x."""
    own = [each.address for card in psutil.net_if_addrs().values() for each in card]
    for start in (r"192\.168\.", r"10\.", r"172\.(1[6-9]|2\d|3[01])\."):
        if address := next(filter(re.compile(start).match, own), None):
            return address
    raise ValueError("This computer is on no local network. Join one, or give --address.")
