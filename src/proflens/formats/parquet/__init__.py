"""Profiles as Parquet files, which other programs can query and proflens can open again."""

from proflens.formats.options import ReadOptions
from proflens.formats.sql_extra import require
from proflens.formats.stream import Stream
from proflens.model.profile import ProfileData


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    require("Parquet", "pyarrow")
    from proflens.formats.parquet.reader import profile_of

    return profile_of(stream.read_all())
