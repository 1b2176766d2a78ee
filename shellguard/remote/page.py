"""The page and its API.

A login is a bearer key in the page's own storage, not a cookie. Browsers send cookies to every port of a host, so a
server that the agent runs on localhost would be handed one.
"""

import ipaddress
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException, TooManyRequests

from shellguard import log
from shellguard.approvals import queue
from shellguard.errors import ShellguardError
from shellguard.remote import views
from shellguard.remote.logins import Logins, TooManyTries

_OPEN = ("index", "static", "status", "log_in")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_our_host(header: str, bound: str, allowed: Collection[str]) -> bool:
    """A foreign name that leads here is how another site would get at the page (DNS rebinding)."""
    try:
        name = urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return False
    listens_everywhere = (address := _address(bound)) is not None and address.is_unspecified
    return is_loopback(name) or name == bound or name in allowed or (listens_everywhere and _address(name) is not None)


def _key() -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _field(name: str) -> str:
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    return value if isinstance(value, str) else abort(400, f'send JSON with the text "{name}"')


def create_app(logins: Logins, bound: str, allowed_hosts: Collection[str]) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 4096
    allowed = {host.lower() for host in allowed_hosts}

    @app.before_request
    def admit() -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _is_our_host(host, bound.lower(), allowed):
            abort(403, "this host name is not in serve.allowed_hosts")
        # Following a link to the page is harmless, and is how a notification opens it.
        is_foreign = (
            request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and request.endpoint != "index"
        )
        if is_foreign or (origin is not None and origin.partition("://")[2] != host):
            abort(403, "cross-site requests are refused")
        if request.endpoint not in _OPEN and not logins.is_in(_key()):
            abort(401, "log in first")

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int, list[tuple[str, str]]]:
        headers = [header for header in error.get_headers() if header[0] == "Retry-After"]
        return jsonify(error=error.description), error.code or 500, headers

    @app.errorhandler(ShellguardError)
    def conflict(error: ShellguardError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 409

    @app.get("/")
    def index() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/status")
    def status() -> dict[str, Any]:
        return {"auth_required": True, "auth_providers": logins.providers}

    @app.post("/api/login")
    def log_in() -> dict[str, Any]:
        try:
            key = logins.log_in(_field("secret"), request.remote_addr or "")
        except TooManyTries as tries:
            raise TooManyRequests(f"too many failed logins; wait {tries.wait} s", retry_after=tries.wait) from None
        log.record(
            "serve",
            "info" if key else "warning",
            message="login" if key else "failed login",
            address=request.remote_addr,
        )
        return {"key": key} if key else abort(401, "wrong password or token")

    @app.post("/api/logout")
    def log_out() -> dict[str, Any]:
        logins.log_out(_key())
        return {}

    @app.get("/api/asks")
    def asks() -> list[dict[str, Any]]:
        return [ask.as_json() for ask in queue.pending()]

    @app.post("/api/asks/<id>")
    def answer(id: str) -> dict[str, Any]:
        choice = _field("choice")
        if choice not in ("once", "deny"):
            abort(400, 'the choice is "once" or "deny"')
        return {"waiting": queue.answer(id, "once" if choice == "once" else "deny", "page").is_waiting}

    @app.get("/api/decisions")
    def decisions() -> list[dict[str, Any]]:
        return views.decisions()

    @app.get("/api/checkpoints")
    def checkpoints() -> list[dict[str, Any]]:
        return views.checkpoints()

    @app.get("/api/checkpoints/<id>")
    def diff(id: str) -> dict[str, Any]:
        return {"lines": views.diff(id)}

    return app
