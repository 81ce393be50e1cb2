"""The page's server: who may reach it, and what each request does. It needs the extra ``serve``."""

import base64
import gc
import hashlib
import ipaddress
import json
import logging
import os
import secrets
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, fields
from importlib.resources import files
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from albench.contracts.errors import InputError
from albench.labelling.live.campaign import LiveCampaign, row_of
from albench.labelling.live.dispatcher import Dispatcher
from albench.labelling.live.messages import each_message_once
from albench.labelling.live.screen import Json, Screen

_USUAL_PORT = 8750
_LARGEST_REQUEST = 100_000
_LONGEST = {"name": 60, "key": 60, "label": 10_000, "note": 10_000}
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_log = logging.getLogger("albench")


@contextmanager
def serving(
    folder: Path, host: str, port: int | None, overlap: float, jobs: int, machine: str | None = None
) -> Iterator[str]:
    """Serves the page from other threads until the block ends. Gives its address."""
    with ExitStack() as stack:
        stack.enter_context(each_message_once())
        live = stack.enter_context(closing(LiveCampaign(folder, "page", jobs)))
        listener = stack.enter_context(_listen(host, port))
        dispatcher, token = Dispatcher(live, overlap), secrets.token_urlsafe(24)
        app = _guarded(_application(dispatcher, Screen(dispatcher, machine)), token, host)
        stack.enter_context(dispatcher.running())
        stack.enter_context(_short_pauses())
        # There is no log of requests, since each address holds the token.
        options = {"log_config": None, "access_log": False, "lifespan": "off", "ws": "none"}
        server = uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=3, **options))  # type: ignore[arg-type]
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        address, port = listener.getsockname()[:2]
        if not (bound := ipaddress.ip_address(address)).is_loopback:
            _log.warning("the connection is not encrypted, so use it only in a trusted network")
        shown = socket.gethostname() if bound.is_unspecified else host
        yield f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/?token={token}"


@contextmanager
def _short_pauses() -> Iterator[None]:
    """Keeps the thread that fits models from holding up a request.

    A request gives up Python's lock at each call of SQLite, and would wait 5 ms to get it back. And
    each full collection of garbage would go through the objects of all libraries.
    """
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(interval)


def _listen(host: str, port: int | None) -> socket.socket:
    """With no port named, it takes the usual one if that is free, and otherwise any."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return _listen(host, _USUAL_PORT)
    try:
        listener = socket.create_server((host, port or 0), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown name"
        raise InputError(
            f"cannot listen on {host}, port {port or 0} ({cause}). Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _guarded(app: ASGIApp, token: str, host: str) -> ASGIApp:
    """The token is in every address, and in no cookie, so no other site can have it sent."""
    machine = socket.gethostname().lower()
    names = {"localhost", host.lower(), machine, f"{machine}.local"}

    def refusal(request: Request) -> str | None:
        given = request.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(), token.encode()):
            return "Open the whole address that albench campaign serve printed, with its token."
        asked = request.headers.get("host", "").lower()
        name = asked[1:].partition("]")[0] if asked.startswith("[") else asked.partition(":")[0]
        # Another site can point a name of its own at this machine, which is called DNS rebinding.
        if name not in names and not _is_address(name):
            return "This server does not go by that name. Use its IP address, or --host NAME."
        if request.headers.get("origin", f"//{asked}").lower().partition("//")[2] != asked:
            return "Other sites may not use this server."
        return None

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        reason = refusal(Request(scope))
        await (PlainTextResponse(reason, 403, _HEADERS) if reason else app)(scope, receive, send)

    return guarded


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False


@dataclass
class _Message:
    """What the page sends. ``listed`` is the length of its history."""

    name: str
    item: int = -1
    key: str = ""
    label: str | None = None
    note: str | None = None
    corrects: bool = False
    is_new_class: bool = False
    in_dispute: bool = False
    listed: int = 30

    def __post_init__(self) -> None:
        for field in fields(self):
            if not isinstance(value := getattr(self, field.name), field.type):  # type: ignore[arg-type]
                raise TypeError(field.name)
            if isinstance(value, str) and len(value.encode().decode()) > _LONGEST[field.name]:
                raise InputError(f"a {field.name} has {_LONGEST[field.name]:,} characters at most.")


def _act(action: str, message: _Message, dispatcher: Dispatcher, screen: Screen) -> Json:
    """Do what the page asks. The reply has the state, and a ``row`` if another is to be shown."""
    live, item, key = dispatcher.live, message.item, message.key
    with live.reading() as campaign:
        name = dispatcher.name_of(message.name)
        if action in ("answer", "note", "undo"):
            row_of(campaign, item)
            if not key:
                raise InputError("a request that changes the campaign needs a key.")
        match action:
            case "answer":
                if message.is_new_class and message.label is not None:
                    for new in campaign.pool.vocabulary.names_in(message.label):
                        live.add_class(new)
                options = {"corrects": message.corrects, "note": message.note}
                live.answer(item, name, message.label, key, **options)  # type: ignore[arg-type]
            case "note":
                live.note(item, name, message.note or "", key)
            case "undo":
                live.retract(item, name, key)
                dispatcher.hold(name, item)
            case "stay" | "leave":
                dispatcher.renew(name, item, is_leaving=action == "leave")
            case "release-skipped":
                live.release_skipped()
            case "next" | "open" | "state":
                pass
            case _:
                raise InputError("there is no such request.")
        # A change of the pool or of a setting has given another object.
        with live.reading() as campaign:
            reply: Json = {}
            if action in ("open", "undo"):
                reply["row"] = screen.row(campaign, name, item, message.in_dispute)
            elif action in ("next", "answer", "release-skipped"):
                taken = dispatcher.take(name)
                reply["row"] = None if taken is None else screen.row(campaign, name, taken)
            return reply | screen.state(campaign, name, message.listed)


def _application(dispatcher: Dispatcher, screen: Screen) -> Starlette:
    html, policy = _page(screen.identity)

    async def page(_: Request) -> Response:
        return HTMLResponse(html, headers=_HEADERS | {"Content-Security-Policy": policy})

    def image(request: Request) -> Response:
        with dispatcher.live.reading() as campaign:
            viewer, row = screen.viewer(campaign), row_of(campaign, request.path_params["item"])
        content, media_type = viewer.image(row, request.path_params["column"])
        return Response(
            content, 200, _HEADERS | {"Cache-Control": "private, max-age=60"}, media_type
        )

    async def act(request: Request) -> Response:
        if int(request.headers.get("content-length", _LARGEST_REQUEST)) >= _LARGEST_REQUEST:
            raise InputError(f"a request must state its length, below {_LARGEST_REQUEST:,} bytes.")
        try:
            message = _Message(**json.loads(await request.body()))
        except InputError:
            raise
        except (TypeError, ValueError, RecursionError):
            raise InputError("that is not a request of this page.") from None
        action = request.path_params["action"]
        reply = await run_in_threadpool(_act, action, message, dispatcher, screen)
        return JSONResponse(reply, headers=_HEADERS)

    async def refuse(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 400, _HEADERS)

    routes = [
        Route("/", page),
        Route("/image/{item:int}/{column:int}", image),
        Route("/api/{action}", act, methods=["POST"]),
    ]
    return Starlette(routes=routes, exception_handlers={InputError: refuse})


def _page(identity: str) -> tuple[str, str]:
    """The page in one piece, and a policy that allows no script or style but its own."""
    html, style, script = (
        (files(__package__) / "page" / f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        for text in (style, script)
    )
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    return html.format(identity=identity, style=style, script=script), policy
