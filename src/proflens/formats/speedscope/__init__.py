"""speedscope's own format: a list of frames, and profiles of samples or of events."""

from proflens.formats.options import ReadOptions
from proflens.formats.speedscope.document import TIME_POWERS, document_of
from proflens.formats.stream import Stream
from proflens.model.profile import ProfileData


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    document = document_of(stream.read_all(), stream.problems)
    if all(each.is_evented and each.unit in TIME_POWERS for each in document.profiles):
        from proflens.formats.speedscope.evented import as_zones

        return as_zones(document)
    from proflens.formats.speedscope.sampled import as_samples

    return as_samples(document, stream.problems)


def write(profile: ProfileData) -> bytes:
    from proflens.formats.speedscope.writer import file_of

    return file_of(profile)
