"""Maps memtrace's object ids to rows."""

from bisect import bisect_right


class ObjectIds:
    """Sorted runs of consecutive ids in consecutive rows. A trace with one domain has one run."""

    def __init__(self) -> None:
        self._firsts: list[int] = []
        self._runs: list[tuple[int, int, int]] = []

    def run_at(self, object_id: int) -> tuple[int, int, int]:
        """The first id, stop id and first row of the last run that starts at or before an id."""
        index = bisect_right(self._firsts, object_id)
        return self._runs[index - 1] if index else (0, 0, 0)

    def has_any(self, first: int, stop: int) -> bool:
        return first < stop and self.run_at(stop - 1)[1] > first

    def add(self, first: int, stop: int, row: int) -> None:
        if first == stop:
            return
        index = bisect_right(self._firsts, first)
        if index:
            run_first, run_stop, run_row = self._runs[index - 1]
            if run_stop == first and run_row + (run_stop - run_first) == row:
                self._runs[index - 1] = (run_first, stop, run_row)
                return
        self._firsts.insert(index, first)
        self._runs.insert(index, (first, stop, row))
