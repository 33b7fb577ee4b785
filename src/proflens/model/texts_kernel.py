"""Works on lists of texts, of which a profile may have millions. Compiled."""

from collections.abc import Callable, Iterable
from typing import Any

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, I64s, U8s

from proflens.model.arrays import Indices, Mask


def number_texts(texts: Iterable[Any]) -> tuple[Indices, list[Any]]:
    """Each text's number, in the order that they are first met, and the text of each number.

    A dictionary does the same, but takes several times as long once it outgrows the caches.
    Anything else that can be hashed will do for a text.
    """
    row: cython.Py_ssize_t
    slot: cython.Py_ssize_t
    first: cython.Py_ssize_t
    listed: list[Any] = list(texts)
    last_slot: cython.Py_ssize_t = (2 << len(listed).bit_length()) - 1
    distinct: list[Any] = []
    codes = np.empty(len(listed), np.int32)
    code: I32s = codes
    hashes: I64s = np.empty(len(listed), np.int64)
    first_row: I32s = np.zeros(last_slot + 1, np.int32)  # from 1; 0 is free
    for row in range(len(listed)):
        hashes[row] = hash(listed[row])
    for row in range(len(listed)):
        slot = hashes[row] & last_slot
        while (first := first_row[slot] - 1) >= 0:
            if hashes[first] == hashes[row] and listed[first] == listed[row]:
                code[row] = code[first]
                break
            slot = (slot + 1) & last_slot
        else:
            first_row[slot] = cython.cast(cython.int, row + 1)
            code[row] = cython.cast(cython.int, len(distinct))
            distinct.append(listed[row])
    return codes, distinct


def which(test: Callable[[str], object], texts: Iterable[str]) -> Mask:
    """Those that pass. It is quick if the test runs no Python code."""
    row: cython.Py_ssize_t
    listed: list[Any] = list(texts)
    passes = np.zeros(len(listed), np.bool_)
    passed: U8s = passes.view(np.uint8)
    for row in range(len(listed)):
        if test(listed[row]):
            passed[row] = 1
    return passes


def containing(texts: Iterable[str], *parts: str) -> Mask:
    """Those that hold any of the parts."""
    row: cython.Py_ssize_t
    text: str
    part: str
    listed: list[str] = list(texts)
    passes = np.zeros(len(listed), np.bool_)
    passed: U8s = passes.view(np.uint8)
    for row in range(len(listed)):
        text = listed[row]
        for part in parts:
            if part in text:
                passed[row] = 1
                break
    return passes


def rewritten(texts: Iterable[str], chosen: Mask, change: Callable[[str], str]) -> list[str]:
    """With the chosen ones changed."""
    changed = list(texts)
    for row in np.flatnonzero(chosen).tolist():
        changed[row] = change(changed[row])
    return changed
