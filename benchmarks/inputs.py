"""The files to time: small, large and ten times large."""

import os
import shutil
import struct
from pathlib import Path
from typing import NamedTuple

from proflens.formats.stream import Stream

ROOT = Path(__file__).parent.parent
CORPUS = Path(os.environ.get("PROFLENS_CORPUS") or ROOT.parent / "shared" / "corpus")
SMALL = ROOT / "examples" / "shop.ctf"

_LARGE_BYTES = 45_000_000
_CLOCK_WRAP = 1 << 25


class Input(NamedTuple):
    role: str
    path: Path
    plain: Path
    """The same content as one uncompressed file, for the yardstick and the peers."""


def heap_inputs(folder: Path) -> list[Input]:
    """Without the corpus, the large trace is the small one many times over."""
    packed = CORPUS / "memtrace" / "compiler.ctf.zst"
    if packed.exists():
        large = unpack(packed, folder)
    else:
        large = repeat_trace(SMALL, _LARGE_BYTES // SMALL.stat().st_size, folder)
    huge = repeat_trace(large, 10, folder)
    inputs = [Input("small", SMALL, SMALL), Input("large", large, large), Input("huge", huge, huge)]
    if packed.exists():
        dump = unpack(CORPUS / "memtrace" / "memthol_dolmen.tar.zst", folder)
        inputs += [Input("other", packed, large), Input("other", dump, dump)]
    return inputs


def unpack(packed: Path, folder: Path) -> Path:
    plain = folder / packed.stem
    with packed.open("rb") as source, plain.open("wb") as target:
        shutil.copyfileobj(Stream(source).as_file(), target)
    return plain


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
