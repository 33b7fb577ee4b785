"""The work of a merge, which is the same wherever it runs."""

import gc
import os
from typing import IO, NamedTuple

from proflens.analysis.summing import Sum
from proflens.api.profile import Profile
from proflens.formats.loading import load
from proflens.formats.options import ReadOptions
from proflens.model.errors import InputError, QueryError
from proflens.model.filters import Filters, make_filters

_EVENTS_BETWEEN_COLLECTIONS = 200_000


class File(NamedTuple):
    """An input that any process can open."""

    name: str
    """As the user gave it."""
    path: str
    size: int


class Settings(NamedTuple):
    kind: str | None
    input_format: str | None
    collapse_anonymous_closures: bool
    strict: bool
    skip_unreadable: bool
    label_inputs: bool
    filters: Filters


class Adder:
    def __init__(self, settings: Settings) -> None:
        self.sum = Sum()
        self._settings = settings
        self._uncollected = 0
        # A filter tries every name in a profile's lists, so then each file has lists of its own.
        self._options = ReadOptions(
            collapse_anonymous_closures=settings.collapse_anonymous_closures,
            series=None if any(make_filters(settings.filters)) else {},
        )

    def add(self, name: str, source: str | IO[bytes] | Profile) -> None:
        self._uncollected += self._add(name, source)
        # A profile and its parts refer to each other, and Python does not see how large they are.
        if self._uncollected > _EVENTS_BETWEEN_COLLECTIONS:
            self._uncollected = 0
            gc.collect()

    def _add(self, name: str, source: str | IO[bytes] | Profile) -> int:
        settings = self._settings
        try:
            profile = self._part(source).where(**settings.filters)
        except InputError as error:
            message = _renamed(error, source, name)
            if not settings.skip_unreadable:
                raise type(error)(f"{message} (--skip-unreadable leaves it out)") from None
            self.sum.skip(message)
            return 0
        except QueryError as error:
            raise QueryError(_renamed(error, source, name)) from None
        self.sum.add(profile.data, profile.query, name, settings.label_inputs)
        return len(profile.data.events)

    def _part(self, source: str | IO[bytes] | Profile) -> Profile:
        settings = self._settings
        if isinstance(source, Profile):
            profile = source
        else:
            data = load(source, settings.input_format, options=self._options)
            profile = Profile(data, chooses_part=True)
        if settings.kind is None and profile.chooses_part and len(profile.parts) > 1:
            raise QueryError(
                f"this recording holds {', '.join(profile.parts)}, and a merge is of one kind; "
                "choose it with --kind"
            )
        whole = Profile(profile.data, profile.query, strict=settings.strict)
        return whole.part(settings.kind or profile.kind)


def _renamed(error: Exception, source: object, name: str) -> str:
    """Starts with the name that the user knows, not with the path that was opened."""
    opened = source if isinstance(source, str) else "input"
    return f"{name}: " + str(error).removeprefix(f"{opened}: ").removeprefix(f"{name}: ")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
