"""What colour each node has, and the legend that says why.

Meaning is carried only by warm against blue, by lightness and by grey, which people with the
common kinds of colour blindness can tell apart.
"""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from proflens.analysis.flame import Baseline, Flame
from proflens.model.profile import Noise
from proflens.model.samples import INTERPRETED_TIERS, UNKNOWN_TIER
from proflens.model.size import FIRST_NAMES
from proflens.model.tables import NO_STACK


class Colour(NamedTuple):
    light: str
    dark: str

    def faded(self, part: float) -> "Colour":
        """That far towards the paper."""
        mixed = (
            bytes(round(a + (b - a) * part) for a, b in zip(*map(bytes.fromhex, pair), strict=True))
            for pair in zip(self, PAPER, strict=True)
        )
        return Colour(*(each.hex() for each in mixed))


def _colours(light: str, dark: str) -> list[Colour]:
    return list(map(Colour, light.split(), dark.split()))


PAPER, INK, DIM, WARNING = _colours("ffffff 1b1f24 59636e 9a5b00", "0d1117 f0f3f6 9da7b3 e3b341")
_PLAIN, _MERGED = _colours("dfe2e6 eef0f2", "363c45 22272e")
_OWN = _colours(
    "f6a560 f9b872 fbca7f f4b183 fdd98f f29e6f", "b4531a ad5f16 a04a22 b05a30 9e6414 ad4626"
)
_LIBRARY = _colours("c9d8e6 d5e0ea bfd0e0", "34485c 2e3f50 3b5168")
# Tints of the Okabe-Ito colours.
_UNITS = _colours(
    "f3bd55 82c4ee 66c7a9 e2a3c7 f2a06e e3d968 a9aeea",
    "86600f 1f6494 14705a 8a446b 9a4b1a 6c661a 50569e",
)
_MORE = _colours("fbe3dc f8c3b4 f39c87 ec7560", "4a2c2a 73352d 9c3d2f c2432f")
_LESS = _colours("deebf7 b9d7ef 8dbde4 5fa2d9", "22364c 234a72 235e99 2470bf")
_CHANGE_STEPS = (0.05, 0.25, 0.6)
"""Of the larger of the two amounts."""
_INTERPRETED = _OWN[0]
_COMPILED = _colours("a9d3f2 5fa2d9 66c7a9 a9aeea", "2a5578 2470bf 14705a 50569e")
_UNKNOWN = Colour("b4bac2", "59616c")
_STRIPE_STEPS = 20
_LEAST_OWN = 0.05
"""Of a box. Fewer samples of its own would say little about most of its width."""

Fill = tuple[tuple[Colour, float], ...]
"""Stripes from left to right, each with where it ends, from 0 to 1."""


class Swatch(NamedTuple):
    colours: Sequence[Colour]
    text: str


class Colouring(NamedTuple):
    fills: list[Fill]
    legend: list[Swatch]


def colouring(flame: Flame, parents: frozenset[int] | None) -> Colouring:
    """`parents` are the nodes of a treemap that are drawn with others inside them."""
    if flame.baseline:
        return _by_change(flame, flame.baseline)
    if flame.tiers:
        return _by_tier(flame)
    return _by_name(flame, parents)


def tier_name(tier: str) -> str:
    if tier in INTERPRETED_TIERS:
        return "interpreted"
    return f"tier {tier}" if tier.isdigit() or tier == UNKNOWN_TIER else tier


def _by_name(flame: Flame, parents: frozenset[int] | None) -> Colouring:
    own = _OWN if parents is None else _UNITS
    of_key = {}
    for number, key in flame.keys.items():
        palette = _LIBRARY if number in flame.libraries else own
        if key.name == NO_STACK or (flame.profile.kind == "size" and key.name in FIRST_NAMES):
            palette = [_PLAIN]
        of_key[number] = palette[crc32(key.name.encode(errors="replace")) % len(palette)]
    colours = [_PLAIN, *(of_key.get(key, _MERGED) for key in flame.key[1:].tolist())]
    if parents is not None:
        # Tiles, and the units inside a library, take a paler shade of the box around them.
        for node, above in enumerate(flame.parent.tolist()):
            if above and node not in parents:
                colours[node] = colours[above].faded(0.65 if flame.merged[node] else 0.4)
            elif flame.parent[above] and flame.profile.kind == "size":
                colours[node] = colours[above].faded(0.25)
    legend = [Swatch(own[:4], "by name")]
    if flame.libraries:
        legend = [Swatch(own[:4], "own code"), Swatch(_LIBRARY, "libraries")]
    if parents is None and flame.merged.any():
        legend.append(Swatch([_MERGED], "too small or deep to draw"))
    return Colouring([((colour, 1),) for colour in colours], legend)


def _by_tier(flame: Flame) -> Colouring:
    tiers = sorted(flame.tiers, key=lambda tier: (tier not in INTERPRETED_TIERS, tier))
    colours = []
    for tier in tiers:
        if tier in INTERPRETED_TIERS or tier == UNKNOWN_TIER:
            colours.append(_UNKNOWN if tier == UNKNOWN_TIER else _INTERPRETED)
        else:
            level = int(tier) if tier.isdecimal() and len(tier) < 3 else 2
            colours.append(_COMPILED[(level - 1) % len(_COMPILED)])
    ends = np.cumsum([flame.tiers[tier] for tier in tiers], axis=0)
    ends = np.rint(ends * _STRIPE_STEPS) / _STRIPE_STEPS
    if not flame.inverted:
        ends *= flame.self >= _LEAST_OWN * flame.total
    fills = [
        tuple(
            (colour, end)
            for colour, start, end in zip(colours, [0, *row], row, strict=False)
            if end > start
        )
        or ((_PLAIN, 1),)
        for row in ends.T.tolist()
    ]
    legend = [Swatch([c], tier_name(tier)) for c, tier in zip(colours, tiers, strict=True)]
    rest = "callers" if flame.inverted else "few samples of its own"
    return Colouring(fills, [*legend, Swatch([_PLAIN], rest)])


def _by_change(flame: Flame, baseline: Baseline) -> Colouring:
    fills: list[Fill] = []
    columns = baseline.total.tolist(), flame.total.tolist(), baseline.significant.tolist()
    for old, new, significant in zip(*columns, strict=True):
        colour = _PLAIN
        if significant and old != new:
            step = bisect(_CHANGE_STEPS, abs(new - old) / max(abs(old), abs(new)))
            colour = (_MORE if new > old else _LESS)[step]
        fills.append(((colour, 1),))
    same = "within noise" if baseline.noise in (Noise.SAMPLED, Noise.FRAMES) else "unchanged"
    legend = [Swatch(_LESS[::-1], "less"), Swatch([_PLAIN], same), Swatch(_MORE, "more")]
    return Colouring(fills, legend)
