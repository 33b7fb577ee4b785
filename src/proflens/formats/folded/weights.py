"""Turns the weights of lines, which may have fractions, into integers and a scale."""

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from proflens.model.arrays import Integers, Mask
from proflens.model.errors import InputError

_NUMBER = re.compile(rb"-?(\d{1,40}(\.\d{0,60})?|\.\d{1,60})([eE][-+]?\d{1,2})?")
_MOST = 2**63 - 1


def read_weights(words: Sequence[bytes], uses: Integers) -> tuple[Integers, Mask, int]:
    """Each word's weight and whether it has one; and how many decimal places the weights have."""
    is_number = [bool(_NUMBER.fullmatch(word)) for word in words]
    values = [
        Decimal(w.decode()) if ok else Decimal() for w, ok in zip(words, is_number, strict=True)
    ]
    total = sum(abs(value) * count for value, count in zip(values, uses.tolist(), strict=True))
    if total > _MOST:
        raise InputError("the weights add up to more than 64 bits can hold")
    fractions = (value.normalize() for value in values if value != int(value))
    places = max((-int(value.as_tuple().exponent) for value in fractions), default=0)
    # Only digits past the total's 18th are ever rounded away.
    while places and total * 10**places > _MOST // 2:
        places -= 1
    weights = np.array([round(value.scaleb(places)) for value in values], np.int64)
    return weights, np.array(is_number, np.bool_), places
