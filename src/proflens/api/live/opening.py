"""Decides whether, and how, the files of a command line are followed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from proflens.api.live.decoding import FOLLOWED, decoder_for, followed_format
from proflens.api.live.feeds import Feed, FileFeed, PipeFeed, Stamp, ThreadsFeed, while_growing
from proflens.api.live.follower import Follower
from proflens.api.live.pipe import Pipe, is_pipe, standard_input
from proflens.api.viewer.workbench import Workbench
from proflens.formats import memthol
from proflens.formats.loading import name_of
from proflens.formats.registry import FORMATS, HEAD_BYTES
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData

# A file that is shorter may be the start of anything.
_SHORTEST_TELLING = 16


def named(profile: ProfileData, argument: str) -> ProfileData:
    name = name_of(argument)
    return profile.amended(partial(replace, name=name, inputs=(name,), arguments=(argument,)))


def follow_files(
    files: Sequence[str],
    input_format: str | None,
    load: Callable[[], ProfileData],
    prepare: Callable[[ProfileData], Workbench],
) -> Follower:
    """`load` reads the files whole. That is all that happens to one that never changes."""

    def prepare_later(profile: ProfileData) -> Workbench:
        return prepare(profile if isinstance(feed, ThreadsFeed) else named(profile, files[0]))

    feed, profile = _open_feed(files, input_format, load)
    name = ", ".join(map(name_of, files))
    if not profile:
        return Follower(name, feed, prepare_later)
    shown = while_growing(profile) if feed and _is_fresh(profile) else profile
    return Follower(
        name, feed, prepare_later, prepare(shown), None if shown is profile else profile
    )


def _open_feed(
    files: Sequence[str], input_format: str | None, load: Callable[[], ProfileData]
) -> tuple[Feed | None, ProfileData | None]:
    """What may still arrive, and what is there already."""
    first = files[0]
    if input_format not in (None, *(each.name for each in FORMATS)):
        return None, load()
    if len(files) == 1 and is_pipe(first):
        pipe = standard_input() if first == "-" else Pipe(first)
        return PipeFeed(pipe, first, input_format), None
    feed = None
    with suppress(OSError):  # Loading says what is wrong.
        feed = _feed_of(files, input_format)
    try:
        profile = load()
    except InputError:
        if feed and _is_yet_to_start(Path(first)) and len(files) == 1:
            return _feed_of(files, input_format, is_read=False), None
        raise
    if isinstance(feed, FileFeed) and not Path(first).stat().st_size:
        return feed, None
    return (feed if profile.format in (*FOLLOWED, "memthol") else None), profile


def _is_fresh(profile: ProfileData) -> bool:
    """Whether it may be that its files are still being written."""
    return any(stamp.is_fresh for stamp in map(Stamp.of, profile.inputs) if stamp)


def _feed_of(files: Sequence[str], input_format: str | None, is_read: bool = True) -> Feed | None:
    """It is made before the files are loaded, so that no change is missed."""
    path = Path(files[0])
    if "-" in files or not all(Path(file).is_file() or Path(file).is_dir() for file in files):
        return None
    if len(files) == 1 and input_format in (None, "memthol"):
        folder = path if memthol.awaits_dump(path) else memthol.find_folder(path)
        if folder:
            from proflens.api.live.dump_feed import DumpFeed

            return DumpFeed(folder, is_read)
    if len(files) > 1 or path.is_dir():
        return ThreadsFeed(files, input_format)
    stamp = Stamp.of(path)
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if len(head) < _SHORTEST_TELLING or followed_format(head, files[0], input_format):
        return FileFeed(files[0], input_format, stamp if is_read else None)
    return None


def _is_yet_to_start(path: Path) -> bool:
    if path.is_dir():
        init = Stamp.of(path / memthol.INIT)
        return memthol.awaits_dump(path) or bool(init and not init.size)
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    stamp = Stamp.of(path)
    found = stamp and stamp.is_fresh and followed_format(head, "", None)
    if found == "recording":
        try:
            decoder_for(found).feed(head)
        except InputError:  # No further bytes can mend that.
            return False
        return True
    return not head or (found == "memtrace" and len(head) < HEAD_BYTES)
