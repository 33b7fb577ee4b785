"""Folded stacks: lines of frames with semicolons between them, a space and a weight."""

from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model.profile import ProfileData


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    from proflens.formats.folded.reader import read_folded

    return read_folded(stream)


def write(profile: ProfileData) -> bytes:
    from proflens.formats.folded.writer import write_folded

    return write_folded(profile)
