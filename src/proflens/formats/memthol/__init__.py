"""Memthol dumps: a folder of text files, or a tar archive of one."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath

from proflens.formats.options import ReadOptions
from proflens.formats.stream import Progress, Stream
from proflens.model import limits
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData

INIT = "init.memthol"
_SCRATCH = "tmp.memthol"
_BATCH = re.compile(r"\d+\.memthol\.diff")
_TAR_MAGIC = slice(257, 262)


def recognise(head: bytes) -> bool:
    return head[_TAR_MAGIC] == b"ustar"


def find_folder(path: Path) -> Path | None:
    """A dump is named by its folder, or by any of its files."""
    folder = path.parent if _is_part(path.name) and path.is_file() else path
    return folder if (folder / INIT).is_file() else None


def parts_in(folder: Path) -> list[Path]:
    paths = folder.iterdir() if folder.is_dir() else ()
    return [path for path in paths if _is_part(path.name) and path.is_file()]


def awaits_dump(path: Path) -> bool:
    """Whether it is a folder in which a program has yet to start one."""
    if not path.is_dir():
        return False
    names = (each.name for each in path.iterdir() if not each.name.startswith("."))
    return all(name == _SCRATCH or _BATCH.fullmatch(name) for name in names)


def read_folder(folder: Path, progress: Progress | None) -> ProfileData:
    return _read_files(_folder_files(folder, progress))


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    return _read_files(_archived_files(stream))


def _read_files(files: Iterator[tuple[PurePath, bytes]]) -> ProfileData:
    from proflens.formats.memthol.dump import Dump

    dump = Dump()
    folders = set()
    for path, data in files:
        folders.add(path.parent)
        if len(folders) > 1:
            raise InputError("the archive holds several Memthol dumps; unpack it and name one")
        if path.name == INIT:
            dump.add_init(data)
        else:
            dump.add_batch(path.name, data)
    if not folders:
        raise InputError("not a Memthol dump, nor a tar archive of one")
    return dump.profile()


def _folder_files(folder: Path, progress: Progress | None) -> Iterator[tuple[PurePath, bytes]]:
    sizes = {p: p.stat().st_size for p in parts_in(folder)}
    done, total = 0, sum(sizes.values())
    limits.INPUT_BYTES.check(total)
    for path in sorted(sizes):
        yield path, path.read_bytes()
        done += sizes[path]
        if progress:
            progress(done, total)


def _archived_files(stream: Stream) -> Iterator[tuple[PurePath, bytes]]:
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
    return name == INIT or bool(_BATCH.fullmatch(name))
