from typing import Any, TypeAlias

from proflens.recording.places_kernel import Places as Places

IS_HIDDEN: int
IS_RETURNING: int
FLAG_BITS: int
DeathCounts: TypeAlias = list[Any]

class Place:
    first_line: int
    line: int
    end_line: int
    column: int
    end_column: int
    name_size: int
    file_size: int
