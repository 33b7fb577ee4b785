"""Says how to install the libraries for SQL, Arrow and Parquet."""

from importlib import import_module

from proflens.model.errors import ProflensError


def require(purpose: str, *libraries: str) -> None:
    for library in libraries:
        try:
            import_module(library)
        except ImportError:
            raise ProflensError(f"{purpose} needs {library}: pip install duckdb pyarrow") from None
