"""Lets in only the user who started the server, and only from its own page."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from proflens.api.viewer.page import policy


class Guard:
    def __init__(self, app: ASGIApp, token: str, host: str) -> None:
        self._app, self._token, self._host = app, token.encode(), host.lower()
        self._headers = {
            "Content-Security-Policy": f"{policy(may_ask_server=True)}; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        app = JSONResponse({"error": refusal}, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host", "")
        if not self._is_ours(host):
            return "this server does not answer to that host name"
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "this server does not answer other sites"
        token = request.query_params.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(token, self._token):
            return "open the whole URL that proflens printed, with its token"
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot be named by an address.

        The port is free, since a tunnel may change it.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in ("localhost", self._host):
                return True
            return ipaddress.ip_address(name).is_loopback or self._host in ("0.0.0.0", "::")
        except ValueError:
            return False
