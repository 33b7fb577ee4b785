"""Chrome's trace events, which Perfetto shows."""

from proflens.formats.chrome.reader import read
from proflens.model.profile import ProfileData

__all__ = ["read", "write"]


def write(profile: ProfileData) -> bytes:
    from proflens.formats.chrome.writer import trace_of

    return trace_of(profile)
