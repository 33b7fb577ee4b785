# Declared in C, and checked by the C compiler.
from typing import Any

def __getattr__(name: str) -> Any: ...
