"""The routes: the page, and the answer to each of its questions."""

from collections.abc import Callable, Sequence

import anyio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from proflens.api.viewer.page import page
from proflens.api.viewer.questions import answer
from proflens.api.viewer.workbench import Workbench
from proflens.model.errors import ProflensError

# Each takes memory in proportion to the profile, so the rest wait their turn.
_ANSWERS_AT_ONCE = 2
_CLIENT_GONE = 499


def make_app(workbench: Callable[[], Workbench], more_routes: Sequence[Route] = ()) -> Starlette:
    """`workbench` gives the profiles as they are now. It is called off the event loop."""
    turns = anyio.Semaphore(_ANSWERS_AT_ONCE)

    async def ask(request: Request) -> Response:
        name, params = request.path_params["question"], request.query_params.multi_items()
        async with turns:
            # The page gives a question up as soon as it has a newer one.
            if await request.is_disconnected():
                return Response(status_code=_CLIENT_GONE)
            text = await anyio.to_thread.run_sync(
                lambda: answer(workbench(), name, params), abandon_on_cancel=True
            )
        return Response(text, media_type="application/json")

    async def show_page(request: Request) -> Response:
        return HTMLResponse(page())

    return Starlette(
        routes=[Route("/", show_page), Route("/api/{question}", ask), *more_routes],
        exception_handlers={ProflensError: _refuse, MemoryError: _refuse},
    )


async def _refuse(request: Request, error: Exception) -> Response:
    message = str(error) if isinstance(error, ProflensError) else "there is not enough memory"
    return JSONResponse({"error": message.encode(errors="replace").decode()}, 400)
