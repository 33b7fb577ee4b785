from proflens.analysis.timeline import OTHER, TimelineValues
from proflens.report import units
from proflens.report.document import Chart, Column, Document, Line, Swatch, Table, Text
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import heading, nothing, place, place_column, shown_name, subject


class Timeline(TimelineValues, Result):
    """A metric over time."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        names = [" ".join(filter(None, (s.name, place(s).text))) for s in self.series]
        values = [series.values for series in self.series]
        return Data(
            ("time", "total", *names), list(zip(self.times, self.totals, *values, strict=True))
        )


def _lay_out(timeline: Timeline) -> Document:
    unit = timeline.unit
    what = f"{timeline.metric.capitalize()} over time"
    if not timeline.is_level:
        period = (timeline.until - timeline.times[0]) / len(timeline.times)
        what = f"{timeline.metric.capitalize()} in each {units.duration(period)}"
    highest = (
        f"at most {units.amount(timeline.peak, unit)}, at {units.duration(timeline.peak_time)}"
    )
    blocks = [*heading(timeline), subject(what, timeline.filters, highest)]
    if not timeline.peak:
        return [*blocks, nothing(timeline.filters)]
    values = [series.values for series in timeline.series]
    marks = [Swatch(-1 if s.name == OTHER else n) for n, s in enumerate(timeline.series, 1)]
    blocks.append(Chart(values, marks, unit, timeline.times[0], timeline.until))
    if len(values) == 1 and not timeline.by:
        return blocks
    at_peak = timeline.totals.index(timeline.peak)
    legend = Table(
        [
            Column("", "bar"),
            Column("Own peak"),
            Column("At the peak", expendable=1),
            Column((timeline.by or "series").capitalize(), "name"),
            place_column(timeline.series),
        ],
        [
            [
                swatch,
                Text(units.amount(series.peak, unit), "strong"),
                Text(units.amount(series.values[at_peak], unit)),
                Text(shown_name(series.name)),
                place(series),
            ]
            for swatch, series in zip(marks, timeline.series, strict=True)
        ],
    )
    return [*blocks, Line(), legend]
