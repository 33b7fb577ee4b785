"""The JSON of GraalVM's CPU sampler and CPU tracer, alone or amid a program's own output."""

from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.formats.truffle import cpu_tracer, sampler
from proflens.formats.truffle.document import Document
from proflens.formats.truffle.output import Output, Table, note_unread
from proflens.formats.truffle.writer import write
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData

__all__ = ["read", "write"]


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    chosen: Document | None = None
    for report in Output(stream).reports():
        unread: Document | Table | None = report
        if isinstance(report, Document) and (not chosen or _worth(report) > _worth(chosen)):
            chosen, unread = report, chosen
        note_unread(unread, stream.problems)
    if chosen is None:
        raise InputError("not Truffle's JSON: there is no whole report of cpusampler or cputracer")
    if chosen.damage and chosen.is_empty:
        raise InputError(f"{chosen.damage.message}, before any count that can be used")
    if chosen.damage:
        code, message, offset, _ = chosen.damage
        lost = "the rest is lost, and so are the names of the calls that were open"
        stream.problems.add(code, f"{message}: {lost}", offset)
    profile_of = sampler.profile_of if chosen.is_sampler else cpu_tracer.profile_of
    return profile_of(chosen, stream.problems)


def _worth(document: Document) -> tuple[bool, bool]:
    return not document.is_empty, document.is_sampler
