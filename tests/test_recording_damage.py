"""A damaged or hostile recording gives what is sound in it, or a short error."""

import random
import struct
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest

import proflens
from proflens.formats.recording.blocks import Blocks
from proflens.wire.container import HEADER, Section
from support.containers import joined, split
from support.profiles import read

DATA = (Path(__file__).parent / "data" / "version1.proflens").read_bytes()
HEAD, BLOCKS = split(DATA)
ENDS = [len(joined(HEAD, BLOCKS[: count + 1])) for count in range(len(BLOCKS))]


def totals(profile):
    return [profile.part(kind).top().total for kind in profile.parts]


def codes(profile):
    return {problem.code for problem in profile.problems}


def test_a_cut_at_every_byte_keeps_the_whole_blocks():
    assert joined(HEAD, BLOCKS) == DATA
    for size in range(HEADER.size, len(DATA)):
        blocks = Blocks()
        blocks.feed(DATA[:size])
        whole = [end for end in (HEADER.size, *ENDS) if end <= size]
        assert [p.offset for p in blocks.finish()] == [whole[-1]] * (size != whole[-1])
        assert sum(process.blocks for process in blocks.processes.values()) == len(whole) - 1
    for size in range(ENDS[0]):
        with pytest.raises(proflens.InputError):
            read(DATA[:size])
    for end, following in pairwise(ENDS):
        whole, cut = read(DATA[:end]), read(DATA[: following - 1])
        assert totals(cut) == totals(whole)
        assert "unfinished" in codes(whole) and codes(cut) - codes(whole) == {"truncated"}


def test_a_flipped_byte_is_noticed():
    sound = totals(read(DATA))
    for at in range(HEADER.size, len(DATA), 41):
        spoilt = bytearray(DATA)
        spoilt[at] ^= 1 << at % 8
        with suppress(proflens.InputError):
            profile = read(bytes(spoilt))
            assert codes(profile) & {"damaged", "truncated"}
            assert all(a <= b for a, b in zip(totals(profile), sound, strict=True))


def test_a_lost_block_costs_only_the_rest_of_its_process():
    parent = BLOCKS[0][0]
    lost = next(i for i, (key, number, _) in enumerate(BLOCKS) if (key, number) == (parent, 1))
    profile, sound = read(joined(HEAD, BLOCKS[:lost] + BLOCKS[lost + 1 :])), read(DATA)
    assert {"lost-packet", "unfinished"} <= codes(profile)
    child = sound.info().processes[1].name
    assert totals(profile.where(process=child)) == totals(sound.where(process=child))


def test_another_version_is_refused():
    with pytest.raises(proflens.InputError, match=r"version 2.*upgrade"):
        read(DATA[:12] + struct.pack("<I", 2) + DATA[16:])


@pytest.mark.parametrize("kind", sorted({Section(s[0]) for *_, each in BLOCKS for s in each}))
def test_hostile_numbers_behind_a_valid_checksum(kind):
    chance = random.Random(kind)
    spots = [
        (b, s) for b, (*_, each) in enumerate(BLOCKS) for s, x in enumerate(each) if x[0] == kind
    ]
    for _ in range(12):
        block, section = chance.choice(spots)
        blocks = [(key, number, [*sections]) for key, number, sections in BLOCKS]
        _, subject, content = blocks[block][2][section]
        at = chance.randrange(len(content)) // 4 * 4
        word = struct.pack("<i", chance.choice([-1, 0, 1, 2, 99, 2**23, 2**31 - 1, -(2**31)]))
        rest = content[at + 4 :] if chance.random() < 0.9 else b""
        blocks[block][2][section] = kind, subject, content[:at] + word + rest
        for question in ("info", "top", "leaks", "frames", "timeline"):
            try:
                assert getattr(read(joined(HEAD, blocks)), question)().to_text()
            except proflens.ProflensError as error:
                assert len(str(error)) < 300
