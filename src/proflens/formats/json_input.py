"""Decodes JSON against a schema, with errors that a user can act on."""

import re
from typing import TypeVar

from proflens.model.errors import InputError

_Shape = TypeVar("_Shape")


class MalformedError(InputError):
    """The text is not JSON."""

    offset: int | None = None
    """Where it goes wrong, if that is known."""


def decode(data: memoryview | str, shape: type[_Shape], what: str) -> _Shape:
    import msgspec

    mark = 3 * (isinstance(data, memoryview) and bytes(data[:3]) == b"\xef\xbb\xbf")
    try:
        return msgspec.json.decode(data[mark:], type=shape)
    except msgspec.ValidationError as error:
        raise InputError(f"not {what}: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        malformed = MalformedError(f"the JSON is cut short or malformed: {error}")
        if place := re.search(r"\(byte (\d+)\)", str(error)):
            malformed.offset = mark + int(place[1])
        raise malformed from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
