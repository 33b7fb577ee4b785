"""Changes that keep an input well-formed enough to reach the code behind its syntax."""

import re
import struct

_TOKEN = re.compile(rb'"[^"\n]*"|-?\d+(?:\.\d+)?|\[[^\[\]]*\]|\{[^{}]*\}|true|false|null')
_EDGES = [0, 1, 2, -1, 255, 65_536, 10**9, 2**31 - 1, 2**31, 2**32, 2**62, 2**63 - 1, -(2**63)]
_VALUES = [
    *(str(number).encode() for number in (*_EDGES, 2**64, 10**30)),
    *b"0.5 1e308 -1e308 1e999 1e-320 NaN null true [] {} [[]] [null] [0] [-1]".split(),
    *(b'"%s"' % text for text in (b"", b"0", b"\\ud800", b"\xff", b"\\u0000", b"\\n", b"9" * 40)),
]


def mutated_token(data, chance):
    """One number, string, list or object becomes an awkward value, or another of the input's."""
    start = chance.randrange(len(data) + 1)
    token = _TOKEN.search(data, start) or _TOKEN.search(data)
    if not token:
        return data
    other = _TOKEN.search(data, chance.randrange(len(data)))
    value = other[0] if other and chance.random() < 0.3 else chance.choice(_VALUES)
    return data[: token.start()] + value + data[token.end() :]


def mutated_number(data, chance):
    """Some bytes become an awkward number, of fixed width or as a varint."""
    at, number = chance.randrange(len(data) + 1), chance.choice(_EDGES) % 2**64
    if chance.random() < 0.3:
        groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
        return data[:at] + bytes([*(g | 0x80 for g in groups[:-1]), groups[-1]]) + data[at + 1 :]
    packed = struct.pack("<Q", number)[: chance.choice([1, 2, 4, 8])]
    return data[:at] + packed + data[at + len(packed) :]


def mutated(data, chance, is_binary):
    return (mutated_number if is_binary else mutated_token)(data, chance)
