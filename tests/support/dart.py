"""Dart size reports built from a description, and textbook graph algorithms to check ours with."""

import io
import json

import proflens


def load(document, **options):
    def as_file(value):
        return io.BytesIO(value if isinstance(value, bytes) else json.dumps(value).encode())

    for name in ("trace", "obfuscation_map"):
        if name in options:
            options[name] = as_file(options[name])
    return proflens.open(as_file(document), **options)


def own_bytes(profile, by, metric=None):
    top = profile.top(metric, by, n=0)
    assert sum(row.self for row in top.rows) == top.total
    return {row.name: row.self for row in top.rows if row.self}


class Snapshot:
    """Each method adds an object and gives its number. Keywords are property edges."""

    def __init__(self):
        self.nodes = []
        self.add("ArtificialRoot", "<artificial root>")

    def add(self, type_, name, size=0, *elements, **properties):
        edges = [*properties.items(), *enumerate(elements)]
        self.nodes.append([type_, name, size, edges])
        return len(self.nodes) - 1

    def link(self, source, *targets):
        self.nodes[source][3] += [(0, target) for target in targets]

    def class_(self, uri, name, size=0):
        return self.add("Class", name, size, library_=self.add("Library", uri))

    def function(self, owner, name, size=0, *uses):
        """With `size` bytes of machine code that uses these objects."""
        function = self.add("Function", name, owner_=owner)
        instructions = {"<instructions>": self.add("(RO) Instructions", name, size)}
        self.link(
            function,
            self.add("Code", f"[Optimized] {name}", 0, *uses, owner_=function, **instructions),
        )
        return function

    def document(self):
        types, strings, nodes, edges = {}, {}, [], []
        for number, (type_, name, size, links) in enumerate(self.nodes):
            nodes += [types.setdefault(type_, len(types)), strings.setdefault(name, len(strings))]
            nodes += [number * 2 + 1, size, len(links)]
            for label, target in links:
                is_property = isinstance(label, str)
                label = strings.setdefault(label, len(strings)) if is_property else label
                edges += [2 if is_property else 1, label, target * 5]
        meta = {
            "node_fields": ["type", "name", "id", "self_size", "edge_count"],
            "node_types": [list(types)],
            "edge_fields": ["type", "name_or_index", "to_node"],
            "edge_types": [["context", "element", "property", "internal"]],
        }
        return {
            "snapshot": {"meta": meta},
            "nodes": nodes,
            "edges": edges,
            "strings": list(strings),
        }


def trace_of(calls):
    """`calls` maps a function, or "root", to what it keeps.

    That is `uri Class` for an allocation, `uri Class function` for a call, with `*` in front for a
    function that dispatch can reach, `.selector` for a dynamic call, or a table call's number.
    """
    strings, entities, numbers, tokens = {}, [], {}, []

    def string(text):
        return strings.setdefault(text, len(strings))

    def entity(spec):
        if spec not in numbers:
            uri, owner, *name = spec.removeprefix("*").split(" ", 2)
            record = ["C", string(uri), string(owner), 0]
            if name:
                record = [
                    "F" if spec[0] == "*" else "S",
                    entity(f"{uri} {owner}"),
                    string(name[0]),
                    7,
                ]
            numbers[spec] = len(numbers)
            entities.extend(record)
        return numbers[spec]

    for caller, kept in calls.items():
        tokens += ["R"] if caller == "root" else ["C", entity(caller)]
        for spec in kept:
            if isinstance(spec, int):
                tokens += ["T", spec]
            else:
                tokens += ["S", string(spec[1:])] if spec[0] == "." else [entity(spec)]
    return {"trace": [*tokens, "E"], "entities": entities, "strings": list(strings)}


def successors(graph):
    first, target = graph.first_edge.tolist(), graph.target.tolist()
    return [target[first[node] : first[node + 1]] for node in range(len(graph))]


def reachable(edges, without=None):
    seen, waiting = {0}, [0]
    for node in waiting:
        fresh = set(edges[node]) - seen - {without}
        seen |= fresh
        waiting += fresh
    return seen


def iterative_dominators(edges):
    """Cooper, Harvey and Kennedy's fixed point, which shares nothing with Lengauer and Tarjan."""
    number, path, seen = {}, [(0, iter(edges[0]))], {0}
    while path:
        child = next((other for other in path[-1][1] if other not in seen), None)
        if child is None:
            number[path.pop()[0]] = len(number)
        else:
            seen.add(child)
            path.append((child, iter(edges[child])))
    sources = {node: [] for node in number}
    for node in number:
        for other in edges[node]:
            sources[other].append(node)
    dominator, has_changed = {0: 0}, True
    while has_changed:
        has_changed = False
        for node in list(number)[-2::-1]:
            best, *others = (source for source in sources[node] if source in dominator)
            for other in others:
                while best != other:
                    if number[best] < number[other]:
                        best = dominator[best]
                    else:
                        other = dominator[other]
            has_changed |= dominator.get(node) != best
            dominator[node] = best
    return [dominator.get(node, 0) for node in range(len(edges))]
