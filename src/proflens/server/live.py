"""The routes with which the page follows a growing input."""

import json

import anyio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from proflens.api.live.follower import Follower, Status
from proflens.server.app import make_app


def make_live_app(follower: Follower) -> ASGIApp:
    async def poll(request: Request) -> Response:
        return _told(await anyio.to_thread.run_sync(follower.poll, abandon_on_cancel=True))

    async def pause(request: Request) -> Response:
        return _told(follower.pause(True))

    async def resume(request: Request) -> Response:
        return _told(follower.pause(False))

    def write_capture() -> bytes:
        from proflens.api.live.retaining import capture_of

        return capture_of(follower.workbench().new.data)

    async def capture(request: Request) -> Response:
        data = await anyio.to_thread.run_sync(write_capture, abandon_on_cancel=True)
        return Response(data, media_type="application/octet-stream")

    app = make_app(
        follower.workbench,
        [
            Route("/live", poll),
            Route("/live/pause", pause, methods=["POST"]),
            Route("/live/resume", resume, methods=["POST"]),
            Route("/live/capture", capture),
        ],
    )

    async def paced(scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith("/api/"):
            return await app(scope, receive, send)
        with follower.answering():
            return await app(scope, receive, send)

    return paced


def _told(status: Status) -> Response:
    return Response(json.dumps(status._asdict()), media_type="application/json")
