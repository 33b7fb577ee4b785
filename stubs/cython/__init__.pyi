# What the kernels use of Cython's pure Python mode, as mypy should see it.
import builtins
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias, TypeVar

_T = TypeVar("_T")

int: TypeAlias = builtins.int
uint: TypeAlias = builtins.int
uchar: TypeAlias = builtins.int
longlong: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
short: TypeAlias = builtins.int
ulong: TypeAlias = builtins.int
size_t: TypeAlias = builtins.int
float: TypeAlias = builtins.float
double: TypeAlias = builtins.float
bint: TypeAlias = builtins.bool
void: TypeAlias = None
pointer: TypeAlias = _T
char: Any
p_bint: TypeAlias = Any
p_char: TypeAlias = Any
p_uchar: TypeAlias = Any
p_int: TypeAlias = Any
p_longlong: TypeAlias = Any
p_ulonglong: TypeAlias = Any
NULL: Any

class _NoGil(AbstractContextManager[None, None], Protocol):
    def __call__(self, function: _T) -> _T: ...

nogil: _NoGil
gil: AbstractContextManager[None, None]

def address(value: _T) -> _T: ...
def cast(kind: type[_T], value: Any) -> _T: ...
def declare(kind: type[_T], value: Any = ..., visibility: str = ...) -> _T: ...
def sizeof(value: object) -> int: ...
def binding(is_on: builtins.bool) -> Callable[[_T], _T]: ...
def cclass(cls: _T) -> _T: ...
def cfunc(function: _T) -> _T: ...
def final(cls: _T) -> _T: ...
def inline(function: _T) -> _T: ...
def exceptval(value: int = ..., *, check: builtins.bool = ...) -> Callable[[_T], _T]: ...
