"""The errors that proflens raises on purpose. Each message is written for the user."""


class ProflensError(Exception):
    """The base of every error that proflens raises for bad input or a bad request."""


class InputError(ProflensError):
    """Nothing could be read from the input."""


class LimitError(InputError):
    """The input or the answer is larger than a stated limit."""


class QueryError(ProflensError, ValueError):
    """An option is malformed, or makes no sense for this profile."""
