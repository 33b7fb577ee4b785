"""A heap snapshot like Node's, of a server that keeps its sessions."""

import json
from pathlib import Path

import numpy as np

NODE_TYPES = [
    *("hidden", "array", "string", "object", "code", "closure", "regexp", "number", "native"),
    *("synthetic", "concatenated string", "sliced string", "symbol", "bigint", "object shape"),
]
EDGE_TYPES = ["context", "element", "property", "internal", "hidden", "shortcut", "weak"]
META = {
    "node_fields": [
        *("type", "name", "id", "self_size", "edge_count", "trace_node_id", "detachedness"),
    ],
    "node_types": [NODE_TYPES, "string", *["number"] * 5],
    "edge_fields": ["type", "name_or_index", "to_node"],
    "edge_types": [EDGE_TYPES, "string_or_number", "node"],
}

# The shares in a real snapshot. Objects and closures have properties; all have a shape.
_TYPE_SHARES = {"object": 0.45, "string": 0.3, "array": 0.1, "number": 0.1, "closure": 0.05}
_EDGE_SHARES = {"property": 0.5, "internal": 0.3, "element": 0.15, "context": 0.03, "weak": 0.02}
_BYTES_PER_NODE = 73
_SHAPES, _CLASSES, _FIELDS = 500, 300, 2000


def make_heapsnapshot(path: Path, megabytes: float) -> None:
    random = np.random.default_rng(8)
    count = max(2 * _SHAPES, int(megabytes * 1e6 / _BYTES_PER_NODE))
    rows = np.arange(count)

    def draw(shares: dict[str, float], names: list[str], size: int) -> np.ndarray:
        return random.choice([names.index(name) for name in shares], size, p=[*shares.values()])

    kind = draw(_TYPE_SHARES, NODE_TYPES, count)
    kind[:2] = NODE_TYPES.index("synthetic"), NODE_TYPES.index("object")
    kind[2 : 2 + _SHAPES] = NODE_TYPES.index("object shape")
    is_string = kind == NODE_TYPES.index("string")
    holders = np.flatnonzero(np.isin(kind, [NODE_TYPES.index(n) for n in ("object", "closure")]))
    strings = ["", *(f"Class{n}" for n in range(_CLASSES)), *(f"field{n}" for n in range(_FIELDS))]
    name = np.minimum(random.zipf(1.4, count), _CLASSES) * (rows > 0)
    name[is_string] = len(strings) + np.arange(is_string.sum())
    strings += [f"/item/{n}" for n in range(is_string.sum())]
    size = 8 * random.geometric(0.2, count) * (rows > 0)

    # Each object has an owner, mostly a recent one, and a shape; some have more references.
    earlier = np.searchsorted(holders, rows[2:])
    recent = np.maximum(earlier - random.geometric(0.3, count - 2), 0)
    owner = holders[np.where(random.random(count - 2) < 0.2, random.integers(earlier), recent)]
    others = random.choice(holders, count * 5 // 4)
    near = np.clip(others + random.integers(-20, 20, len(others)), 1, count - 1)
    source = np.concatenate(([0], owner, rows[1:], others))
    target = np.concatenate(([1], rows[2:], random.integers(2, 2 + _SHAPES, count - 1), near))
    edge_kind = draw(_EDGE_SHARES, EDGE_TYPES, len(source))
    edge_kind[0] = EDGE_TYPES.index("shortcut")
    label = _CLASSES + np.minimum(random.zipf(1.3, len(source)), _FIELDS)
    edges = np.column_stack((edge_kind, label, 7 * target))[np.argsort(source, kind="stable")]
    # Node numbers its own few objects by their addresses.
    ids = 2 * rows + 1 + (rows % 5000 == 4999) * (1 << 31)
    zero = np.zeros_like(rows)
    nodes = np.column_stack((kind, name, ids, size, np.bincount(source, None, count), zero, zero))
    write_snapshot(path, META, nodes, edges, strings)


def write_snapshot(
    path: Path, meta: dict[str, object], nodes: np.ndarray, edges: np.ndarray, strings: list[str]
) -> None:
    header = {"meta": meta, "node_count": len(nodes), "edge_count": len(edges)}
    with path.open("w") as file:
        file.write(f'{{"snapshot":{json.dumps(header, separators=(",", ":"))},\n')
        for key, table in (("nodes", nodes), ("edges", edges)):
            record = ",".join(["%d"] * table.shape[1]) + "\n"
            file.write(f'"{key}":[')
            for first in range(0, len(table), 100_000):
                part = table[first : first + 100_000]
                text = ",".join([record] * len(part)) % tuple(part.ravel().tolist())
                file.write("," * bool(first) + text)
            file.write("],\n")
        file.write('"strings":' + json.dumps(strings, separators=(",\n", ":")) + "}")
