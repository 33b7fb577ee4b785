"""The viewer as one HTML page, which needs nothing from outside."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from proflens.model.errors import ProflensError


def policy(may_ask_server: bool) -> str:
    """Only the page's own script and style run, and it reaches at most the server it came from."""
    script, style = (
        base64.b64encode(hashlib.sha256(t.encode()).digest()).decode() for t in _bundle()
    )
    return (
        f"default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; "
        f"img-src data:; base-uri 'none'; form-action 'none'"
    ) + "; connect-src 'self'" * may_ask_server


def page(saved_answers: bytes | None = None) -> str:
    """No text from a profile is in it as such: saved answers are compressed JSON, in base 64."""
    script, style = _bundle()
    answers = base64.b64encode(saved_answers or b"").decode()
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy(saved_answers is None)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="{_ICON}">
<title>proflens</title>
<style>{style}</style>
<div id="root"><p class="notice">Reading the profile…</p></div>
<script type="application/octet-stream" id="answers">{answers}</script>
<script>{script}</script>
</html>
"""


@cache
def _bundle() -> tuple[str, str]:
    folder = files(__package__) / "static"
    try:
        script, style = ((folder / f"viewer.{end}").read_text("utf-8") for end in ("js", "css"))
    except FileNotFoundError:
        raise ProflensError("the viewer was not built; install proflens again") from None
    return script, style


_ICON = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"
    "%3Cpath fill='%230072b2' d='M0 1h16v4H0z'/%3E%3Cpath fill='%23e69f00' d='M0 6h11v4H0z'/%3E"
    "%3Cpath fill='%23d55e00' d='M0 11h6v4H0z'/%3E%3C/svg%3E"
)
