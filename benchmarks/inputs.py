"""Prepares the files to time."""

import os
import shutil
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from proflens.formats.stream import Stream

ROOT = Path(__file__).parent.parent
CORPUS = Path(os.environ.get("PROFLENS_CORPUS") or ROOT.parent / "shared" / "corpus")
EXAMPLES = ROOT / "examples"

_CLOCK_WRAP = 1 << 25


class Input(NamedTuple):
    role: str
    path: Path
    plain: Path
    """The same content as one uncompressed file, for the yardstick and the peers."""
    trace: Path | None = None


def unpack(packed: Path, folder: Path) -> Path:
    plain = folder / packed.name.removesuffix(".zst")
    with packed.open("rb") as source, plain.open("wb") as target:
        shutil.copyfileobj(Stream(source).as_file(), target)
    return plain


def repeat_file(path: Path, times: int, folder: Path) -> Path:
    repeated, data = folder / f"{path.stem}-x{times}{path.suffix}", path.read_bytes()
    with repeated.open("wb") as target:
        target.writelines([data] * times)
    return repeated


def each_command(texts: Iterable[str], path: Path) -> dict[str, list[str]]:
    """`diff` compares the file with itself."""
    return {text: [*text.split(), *[str(path)] * (2 if text == "diff" else 1)] for text in texts}


def repeat_trace(trace: Path, times: int, folder: Path) -> Path:
    """A valid version 2 trace of the same run made `times` times, one after another."""
    repeated = folder / f"{trace.stem}-x{times}.ctf"
    time_step = id_step = 0
    with trace.open("rb") as source, repeated.open("wb") as target:
        (origin,) = struct.unpack_from("<Q", source.read(16), 8)
        for lap in range(times):
            source.seek(0)
            while header := bytearray(source.read(66)):
                bits, begin, end = struct.unpack_from("<IQQ", header, 4)
                first_id, stop_id = struct.unpack_from("<QQ", header, 50)
                is_first_packet = source.tell() == len(header)
                body = source.read(bits // 8 - len(header))
                if lap == 0:
                    # Whole turns of the events' short clock, so that their bytes can stay.
                    time_step, id_step = ((end - origin) // _CLOCK_WRAP + 1) * _CLOCK_WRAP, stop_id
                elif is_first_packet:
                    continue
                else:
                    later, more = lap * time_step, lap * id_step
                    struct.pack_into("<QQ", header, 8, begin + later, end + later)
                    struct.pack_into(
                        "<HHqQQ", header, 38, 0xFFFF, 0, 0, first_id + more, stop_id + more
                    )
                target.write(header + body)
    return repeated
