"""Lists a tree as rows, since trees nest too deeply for recursion."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence


def depth_first(
    nodes: Iterable[int], parent: Sequence[int]
) -> Iterator[tuple[int, int, int | None]]:
    """Each node below node 0, its depth, and its parent's row. Siblings keep their order."""
    children = defaultdict(list)
    for node in nodes:
        children[parent[node]].append(node)
    waiting: list[tuple[int, int, int | None]] = [(node, 0, None) for node in children[0][::-1]]
    row = 0
    while waiting:
        node, depth, _ = entry = waiting.pop()
        yield entry
        waiting += [(child, depth + 1, row) for child in children.pop(node, [])[::-1]]
        row += 1
