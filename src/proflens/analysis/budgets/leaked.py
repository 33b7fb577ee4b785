"""What leaks, as a rule's gauge."""

from proflens.analysis.budgets.amounts import Amount
from proflens.analysis.budgets.gauge import BLAMED_ROWS, Blamed, Gauge
from proflens.analysis.leaks import find_leaks
from proflens.analysis.python_leaks.verdict import find_python_leaks
from proflens.model.budget import LEAKS
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.query import Query


class Leaked(Gauge):
    metric, unit = LEAKS, "bytes"

    def __init__(self, profile: ProfileData, query: Query) -> None:
        super().__init__(profile, query)
        query = query.measuring(None, query.by)
        self.is_empty = Amount(profile, query).is_empty
        self._found = (find_python_leaks if profile.is_python else find_leaks)(profile, query, 0)
        self.value = sum(leak.growth for leak in self._found.rows)

    def check_resolves(self, limit: float) -> None:
        found = self._found
        if found.verdict == "inconclusive":
            raise QueryError(f"the leak check is inconclusive: {found.reason}; `leaks` says more")
        doubtful = sum(each.growth for each in found.suspects)
        doubtful += sum(each.growth for each in found.untraced)
        if self.value + doubtful > limit:
            raise QueryError("the leak check is inconclusive: more may leak; `leaks` says more")

    def blamed(self, limit: float) -> list[Blamed]:
        return [
            Blamed(leak.name, leak.file, leak.line, leak.growth, note=leak.process or "")
            for leak in self._found.rows[:BLAMED_ROWS]
        ]
