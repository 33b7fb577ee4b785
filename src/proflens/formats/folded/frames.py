"""What the text of a frame means, and how to spell a name so that it means just that."""

import re
from collections.abc import Sequence
from functools import partial
from operator import eq

import numpy as np

from proflens.model.places import Place
from proflens.model.profile import Renaming
from proflens.model.tables import Tag
from proflens.model.texts_kernel import rewritten, which

# py-spy, Python's own sampler, Austin, async-profiler, and perf with thread ids.
THREAD = re.compile(
    r"thread \((?:0x)?[\da-fA-F]+\)(?:: .*)?|tid:\d+|T\d+:[\da-f]+|\[.*tid=\d+\]|.+-\d+/\d+"
)
PROCESS = re.compile(r'process \d+:".*"|P\d+')
_HAS_IDS = re.compile(f"{THREAD.pattern}|{PROCESS.pattern}")
_IDS = re.compile(
    r"(?<=^thread) \(\w+\)|(?<=^tid):\d+|(?<=^[TP])[\d:a-f]+| ?tid=\d+(?=\]$)|-\d+/\d+$"
    r"|(?<=^process) \d+"
)

_NAME_FIRST = re.compile(r"(.+?) \(((?:[^()]++|\([^()]*+\))++)\)")
_FILE_FIRST = re.compile(r"(.+?\.py[wx]?|<[^<>]*>):([^:].*)")
_LINE = re.compile(r"(.+):(-?[0-9]{1,10}|None)")
_PYTHON_FILE = re.compile(r".+\.py[wx]?|<(frozen .*|string|stdin)>")

# The format has no escapes, so these look-alikes stand in, and reading turns them back.
_STAND_INS = {";": "\ufe54", ":": "\ufe55"} | {chr(n): chr(0x2400 + n) for n in range(0x21)}
_ORIGINALS = str.maketrans({stand_in: text for text, stand_in in _STAND_INS.items()})
_STAND_IN = re.compile("[\ufe54\ufe55\u2400-\u2420]")
# flamegraph.pl takes a number at the end of a frame for a second weight.
_UNSAFE = re.compile(r"[;\0-\x1f]|^ | \Z|(?<=^#) | (?=-?[\d.]+\Z)")
_PLAIN = re.compile("[!-9<-~]+")  # no space, colon or semicolon
# Other line ends, and what a terminal obeys. They have no look-alikes.
_OTHER_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def place_of(frame: str) -> Place:
    name, file, line = _split(frame)
    if _STAND_IN.search(frame):
        name, file = name.translate(_ORIGINALS), file.translate(_ORIGINALS)
    return Place(name, file, line, tag=Tag.LINE, written=frame)


def _split(frame: str) -> tuple[str, str, int]:
    if frame.endswith(")") and (found := _NAME_FIRST.fullmatch(frame)):
        name, place = found.groups()
        if THREAD.fullmatch(frame):
            return frame, "", 0
        if numbered := _LINE.fullmatch(place):
            return name, numbered[1], _line(numbered[2])
        if _PYTHON_FILE.fullmatch(place):
            return name, place, 0
    elif (numbered := _LINE.fullmatch(frame)) and (found := _FILE_FIRST.fullmatch(numbered[1])):
        return found[2], found[1], _line(numbered[2])
    return frame, "", 0


def _line(text: str) -> int:
    return 0 if text == "None" else int(text)


def all_spelt(names: list[str], written: list[str]) -> list[str]:
    are_plain = which(_PLAIN.fullmatch, names) & np.fromiter(map(eq, names, written), np.bool_)
    frames = list(names)
    for row in np.flatnonzero(~are_plain).tolist():
        frames[row] = spelt(names[row], written[row])
    return frames


def spelt(name: str, written: str) -> str:
    """As the file that it came from had it, if that is read as this name."""
    for text in (written, name):
        frame = _UNSAFE.sub(lambda found: _STAND_INS[found[0]], _OTHER_CONTROLS.sub(" ", text))
        if frame and place_of(frame).name == name:
            return frame
    return frame.replace(" ", _STAND_INS[" "]).replace(":", _STAND_INS[":"]) or "(unnamed)"


def stable_names(own: Sequence[str], newest: Sequence[str]) -> Renaming:
    """Leaves the ids out of the frames that stand for threads and processes."""
    return lambda names: rewritten(names, which(_HAS_IDS.fullmatch, names), partial(_IDS.sub, ""))
