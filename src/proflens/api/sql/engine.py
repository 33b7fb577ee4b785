"""A DuckDB database that holds what it is given, and can reach nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from proflens.model.errors import LimitError, QueryError

_SETTINGS = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "python_enable_replacements": "false",
    # Otherwise what does not fit in memory goes to `.tmp` in the working directory.
    "temp_directory": "",
}
_LOCKS = """
    SET enable_progress_bar = false;
    SET enable_external_access = false;
    SET lock_configuration = true;
"""
_LONGEST_MESSAGE = 400


@contextmanager
def database() -> Iterator[duckdb.DuckDBPyConnection]:
    connection = duckdb.connect(config={**_SETTINGS})
    try:
        connection.execute(_LOCKS)
        yield connection
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.OutOfMemoryException:
        raise LimitError("there is not enough memory for this query") from None
    except duckdb.PermissionException:
        raise QueryError(
            "a query cannot read or write files, or load extensions; to save its result, use --csv"
        ) from None
    except duckdb.Error as error:
        raise QueryError(_shortened(str(error))) from None
    except RuntimeError as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    finally:
        connection.interrupt()  # Closing would wait for a query that Ctrl-C left running.
        connection.close()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _shortened(message: str) -> str:
    """One line, without the copy of the query and the list of a function's signatures."""
    text = " ".join(message.partition("\n\nLINE ")[0].partition("Candidate functions:")[0].split())
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}…"
