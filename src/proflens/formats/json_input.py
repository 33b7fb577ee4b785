"""Decodes JSON against a schema, with errors that a user can act on."""

from typing import TypeVar

from proflens.model.errors import InputError

_Shape = TypeVar("_Shape")


def decode(data: memoryview | str, shape: type[_Shape], what: str) -> _Shape:
    import msgspec

    if isinstance(data, memoryview) and bytes(data[:3]) == b"\xef\xbb\xbf":
        data = data[3:]
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError as error:
        raise InputError(f"not {what}: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"the JSON is cut short or malformed: {error}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
