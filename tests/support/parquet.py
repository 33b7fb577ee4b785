"""Edits a Parquet file as a person might, with its checksums put right."""

import io
import json
import zlib
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

import proflens

QUESTIONS = {
    "top": lambda part: part.top(n=50),
    "lines": lambda part: part.where(mine=True).top(by="line"),
    "peak": lambda part: part.top("peak"),
    "tree": lambda part: part.tree(invert=True),
    "timeline": lambda part: part.timeline(),
    "leaks": lambda part: part.leaks(),
    "frames": lambda part: part.frames(),
    "variables": lambda part: part.variables(),
    "interpreted": lambda part: part.interpreted(),
    "deps": lambda part: part.deps(),
    "objects": lambda part: part.objects(),
}
_NUMBERS = [0, 1, 2, -1, 2**31 - 1, 2**31, 2**62, 2**63 - 1, -(2**63)]
_VALUES = [*_NUMBERS, None, True, 0.0, 1e-320, 1e300, float("nan"), "", "heap", "peak", [], {}]


def exported(profile, to="parquet"):
    profile.export(output := io.BytesIO(), to)
    return output.getvalue()


def question_everything(profile):
    for kind in profile.parts:
        for ask in (*QUESTIONS.values(), proflens.Profile.info):
            with suppress(proflens.ProflensError):
                str(ask(profile.part(kind)))


def _slots(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _slots(value)


class Edited:
    def __init__(self, data):
        file = pq.ParquetFile(io.BytesIO(data))
        self.table, self.version = file.read(), file.metadata.metadata[b"proflens.version"]
        self.header = json.loads(file.metadata.metadata[b"proflens.header"])

    def set_cell(self, span, row, value):
        name = span["column"]
        cells = self.table[name].to_pylist()
        cells[span["first"] + row] = value
        place = self.table.column_names.index(name)
        self.table = self.table.set_column(place, name, pa.array(cells, pa.int64()))

    def change_something(self, chance):
        slots = list(_slots(self.header))
        spans = [holder for holder, key in slots if key == "fill"]
        if chance.random() < 0.5:
            stored = [each for each in spans if each["column"] not in (None, "_text")]
            span = chance.choice([each for each in stored if each["rows"]])
            row = chance.randrange(span["rows"])
            old = self.table[span["column"]][span["first"] + row].as_py() or 1
            self.set_cell(span, row, chance.choice([*_NUMBERS, None, *[old - 1, old + 1] * 3]))
            return
        holder, key = chance.choice([slot for slot in slots if "fill" not in slot[0]])
        is_span = holder[key] in spans
        holder[key] = chance.choice([*spans, *[None] * 20] if is_span else _VALUES)

    def written(self):
        return written(self.table, self.header, self.version)


def written(table, header, version=b"1"):
    text = json.dumps(header).encode()
    metadata = {"proflens.version": version, "proflens.header": text}
    metadata["proflens.crc32"] = str(zlib.crc32(text))
    pq.write_table(table.replace_schema_metadata(metadata), output := io.BytesIO())
    return output.getvalue()
