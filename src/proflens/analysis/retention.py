"""The graphs of a profile that say what keeps what, and their dominators."""

from proflens.model.dominators import DominatorTree
from proflens.model.errors import QueryError
from proflens.model.graph import Graph
from proflens.model.profile import ProfileData


def dominator_tree(profile: ProfileData, graph: Graph) -> DominatorTree:
    if graph not in profile.cache:
        profile.cache[graph] = graph.dominators or DominatorTree.of(graph.first_edge, graph.target)
    tree: DominatorTree = profile.cache[graph]
    return tree


def calls_of(profile: ProfileData) -> Graph:
    if profile.kind != "size":
        raise QueryError(f"a {profile.kind} profile has no dependencies; that needs a size report")
    if profile.objects and profile.objects.dominators:
        raise QueryError("a heap has no packages; `tree` shows which classes retain which")
    if profile.merged:
        raise QueryError("a merged profile has no dependencies; ask one of its inputs")
    if profile.calls is None:
        raise QueryError("this needs the build's precompiler trace: add --trace FILE")
    return profile.calls
