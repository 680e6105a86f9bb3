"""The web server. It answers one request at a time, so no two saves can interleave."""

import asyncio
import errno
import json
import secrets
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tornado import httpserver, netutil, web

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.folder import write
from kernelkit_course.marking.forms import Refused, Stale
from kernelkit_course.marking.pile import Pile
from kernelkit_course.marking.views import Views

# A picture from elsewhere would tell its author when, and from where, they were marked.
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; "
    "style-src 'self' 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'"
)
MAX_REQUEST_BYTES = 10_000_000
PORTS_TO_TRY = 20
NO_TOKEN = "Open the whole address that `kernelkit mark` printed, with its token."
# SIGHUP is the closing of the terminal. Windows has none.
STOPS = [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)]


class Handler(web.RequestHandler):
    """The token is in every address: a cookie would go to this host's other ports."""

    def initialize(self, views: Views, token: str) -> None:
        self.views, self.token = views, token

    def prepare(self) -> None:
        self.set_header("Content-Security-Policy", POLICY)
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("Cache-Control", "no-store")
        given = self.get_query_argument("token", "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            self.set_status(403)
            self.finish({"error": NO_TOKEN})

    def get(self, action: str) -> None:
        self.write(self.views.frame())

    def post(self, action: str) -> None:
        try:
            status, reply = self.act(action, json.loads(self.request.body))
        except (Refused, ValueError, TypeError) as error:
            status, reply = 400, {"error": str(error)}
        except KeyError:
            status, reply = 404, {"error": "This is not in the grading folder."}
        except (
            CourseError,
            OSError,
        ) as error:  # a full disk, say; the page retries
            status, reply = 503, {"error": str(error)}
        self.set_status(status)
        self.write(reply)

    def act(self, action: str, request: dict[str, Any]) -> tuple[int, dict]:
        if action == "view":
            return 200, self.views.view(request["path"], request["marker"])
        if action == "presence":
            return 200, self.views.presence(request["answer"], request["marker"])
        form = self.views.form(request["address"])
        try:
            form.save(request["value"], request["version"])
        except Stale:
            return 409, form.state()
        return 200, form.state()


class Static(web.StaticFileHandler):
    def set_extra_headers(self, path: str) -> None:
        self.set_header("Cache-Control", "no-cache")  # or an upgrade would go unseen


async def serve(
    pile: Pile, host: str, port: int, announce: Callable[[str], None]
) -> None:
    """Run until Ctrl-C, or until the terminal is closed."""
    token = _token(pile.folder.root / ".marking" / "token")
    routes: list = [
        ("/static/(.*)", Static, {"path": Path(__file__).with_name("static")}),
        ("/(|view|presence|save)", Handler, {"views": Views(pile), "token": token}),
    ]
    application = web.Application(routes, log_function=lambda handler: None)
    server = httpserver.HTTPServer(application, max_body_size=MAX_REQUEST_BYTES)
    sockets = _listen(host, port)
    server.add_sockets(sockets)

    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in STOPS:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    name = socket.gethostname() if host in ("0.0.0.0", "::", "") else host
    name = f"[{name}]" if ":" in name else name
    announce(f"http://{name}:{sockets[0].getsockname()[1]}/?token={token}")
    await stop.wait()
    server.stop()
    await server.close_all_connections()
    for number in STOPS:  # a closing terminal signals twice, and the export is to come
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _token(path: Path) -> str:
    """It is kept, so that pages left open can save once the server is back."""
    if not (path.is_file() and path.read_text().strip()):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write(path, secrets.token_hex(24))
    return path.read_text().strip()


def _listen(host: str, first_port: int) -> list[socket.socket]:
    for port in range(first_port, min(first_port + PORTS_TO_TRY, 2**16)):
        try:
            return netutil.bind_sockets(port, host)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise CourseError(f"Cannot listen on {host}: {error}") from error
    raise CourseError(f"Ports {first_port} to {port} are in use. Give another --port.")
