"""Memthol dumps: a folder of text files, or a tar archive of one."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from proflens.formats.memthol.dump import Dump
from proflens.formats.stream import Progress, Stream
from proflens.model import limits
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData

_INIT = "init.memthol"
_BATCH = re.compile(r"\d+\.memthol\.diff")
_TAR_MAGIC = slice(257, 262)


def recognise(head: bytes) -> bool:
    return head[_TAR_MAGIC] == b"ustar"


def find_folder(path: Path) -> Path | None:
    """A dump is named by its folder, or by any of its files."""
    folder = path.parent if _is_part(path.name) and path.is_file() else path
    return folder if (folder / _INIT).is_file() else None


def read_folder(folder: Path, progress: Progress | None) -> ProfileData:
    sizes = {p: p.stat().st_size for p in folder.iterdir() if _is_part(p.name) and p.is_file()}
    done, total = 0, sum(sizes.values())
    limits.INPUT_BYTES.check(total)
    dump = Dump()
    for path in sorted(sizes):
        _add_file(dump, path.name, path.read_bytes())
        done += sizes[path]
        if progress:
            progress(done, total)
    return dump.profile()


def read(stream: Stream) -> ProfileData:
    dump = Dump()
    folders = set()
    for path, data in _archived_files(stream):
        folders.add(path.parent)
        if len(folders) > 1:
            raise InputError("the archive holds several Memthol dumps; unpack it and name one")
        _add_file(dump, path.name, data)
    if not folders:
        raise InputError("not a Memthol dump, nor a tar archive of one")
    return dump.profile()


def _archived_files(stream: Stream) -> Iterator[tuple[PurePosixPath, bytes]]:
    import tarfile

    try:
        with tarfile.open(fileobj=stream.as_file(), mode="r|", bufsize=1 << 16) as archive:
            for member in archive:
                path = PurePosixPath(member.name)
                if member.isfile() and _is_part(path.name):
                    limits.INPUT_BYTES.check(member.size)
                    if file := archive.extractfile(member):
                        yield path, file.read()
            # tarfile ends quietly at a cut or spoilt header. A whole archive has a block of zeros
            # where it stopped, and then one more.
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("no end marker")
    except tarfile.TarError as error:
        stream.problems.add("truncated", f"the rest of the archive could not be read: {error}")


def _is_part(name: str) -> bool:
    return name == _INIT or bool(_BATCH.fullmatch(name))


def _add_file(dump: Dump, name: str, data: bytes) -> None:
    if name == _INIT:
        dump.add_init(data)
    else:
        dump.add_batch(name, data)
