from cython.cimports.proflens.recording.table import Table

from proflens.recording.blocks_kernel import draw_gap as draw_gap
from proflens.recording.blocks_kernel import forget as forget
from proflens.recording.blocks_kernel import relieve as relieve
from proflens.recording.blocks_kernel import sample as sample

live: Table
marks: list[int]
MarkCounts = list[int]

def mark_of(block: object) -> int: ...
