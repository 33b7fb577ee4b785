"""pprof's profile.proto.

The protobuf library would make a Python object of each sample that is looked at, so the messages
of one type are read and written together, as columns.
"""

from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model.profile import ProfileData


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    from proflens.formats.pprof.locations import Names
    from proflens.formats.pprof.reader import read_profile

    return read_profile(stream.read_all(), options.shared(Names))


def write(profile: ProfileData) -> bytes:
    from proflens.formats.pprof.writer import write_profile

    return write_profile(profile)
