"""The socket and the URL, which are ready before the server's libraries are even imported."""

import ipaddress
import secrets
import socket
from typing import TYPE_CHECKING

from proflens.model.errors import ProflensError

if TYPE_CHECKING:
    from starlette.types import ASGIApp

_LONGEST_REQUEST = 1 << 20


class Listener:
    def __init__(self, host: str, port: int) -> None:
        """Port 0 is any that is free."""
        self._host = host = host.strip("[]")
        self._token = secrets.token_urlsafe(24)
        self._is_stopped = False
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, UnicodeError) as error:
            reason = str(getattr(error, "strerror", error)).partition(" (")[0]
            raise ProflensError(f"cannot listen on {host} port {port}: {reason}") from None
        address, port = self._socket.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        self.is_private = bound.is_loopback
        name = "localhost" if bound.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{port}/?token={self._token}"

    def stop(self) -> None:
        """From any thread, and also before `serve`."""
        self._is_stopped = True

    def serve(self, app: "ASGIApp") -> None:
        """Until the process is interrupted."""
        import logging

        import uvicorn

        from proflens.server.guard import Guard

        config = uvicorn.Config(
            Guard(app, self._token, self._host),
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=0,
            h11_max_incomplete_event_size=_LONGEST_REQUEST,
        )
        # Without this, a small answer waits 40 ms for the acknowledgement of its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener = self

        class Server(uvicorn.Server):
            async def on_tick(self, counter: int) -> bool:
                return listener._is_stopped or await super().on_tick(counter)

            async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
                # Nobody waits for an answer that is being worked out, nor to hear that it was lost.
                logging.disable()
                self.force_exit = True
                await super().shutdown(sockets)

        Server(config).run([self._socket])
