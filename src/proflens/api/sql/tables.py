"""A profile's tables in Arrow, each built when it is first asked for."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import pyarrow as pa

from proflens.analysis.filtering import usable_filters
from proflens.analysis.tables.catalogue import TABLES, table_names
from proflens.analysis.tables.selected import Selected
from proflens.api.parts import Needs, suited
from proflens.formats.arrow import arrow_table
from proflens.model.profile import ProfileData

if TYPE_CHECKING:
    from proflens.api.profile import Profile


class Tables(Mapping[str, pa.Table]):
    """By name, such as `events`. `heap.events` is that table of the heap part."""

    def __init__(self, profile: "Profile") -> None:
        self._profile = profile
        self.kind = suited(Needs(), profile)[0].kind
        """The part that a bare name refers to."""
        self._parts: dict[str, Selected] = {}
        self._built: dict[tuple[str, str], pa.Table] = {}

    def split(self, name: str) -> tuple[str, str]:
        kind, _, table = name.rpartition(".")
        return kind or self.kind, table

    def __getitem__(self, name: str) -> pa.Table:
        if name not in self:
            raise KeyError(name)
        kind, table = key = self.split(name)
        if kind not in self._parts:
            (part,) = suited(Needs(), self._profile.part(kind))
            self._parts[kind] = Selected(part.data, part.query)
        if key not in self._built:
            self._built[key] = arrow_table(TABLES[table].build(self._parts[kind]))
        return self._built[key]

    def __contains__(self, name: object) -> bool:
        kind, table = self.split(str(name))
        return kind in self._profile.parts and table in table_names(self._profile.data.part(kind))

    def __iter__(self) -> Iterator[str]:
        yield from table_names(self._profile.data.part(self.kind))
        for kind in self._profile.parts:
            if kind != self.kind:
                yield from (f"{kind}.{t}" for t in table_names(self._profile.data.part(kind)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<Tables {', '.join(self)}>"


def usable_parts(profile: "Profile") -> list[ProfileData]:
    """Those that the filters make sense for."""
    parts = map(profile.data.part, profile.parts)
    asked = {chosen.name for chosen in profile.query.filters}
    return [part for part in parts if asked <= set(usable_filters(part))]
