"""The reports of GraalVM's sampler and tracers, with the keys in the order that it prints them."""

import json
import random
from pathlib import Path

_START_MS = 1_700_000_000_000
_THREADS = 8


def _section(number: int, lines: int) -> str:
    file, line = f"module_{number // 40}.py", number % 40 * 25 + 1
    section = {
        "path": f"/opt/app/package_{number // 800}/{file}",
        "start_column": 1 + number % 2 * 4,
        "start_line": line,
        "language": "python",
        "source_name": file,
        "end_line": line + lines,
        "end_column": 10 + number % 60,
    }
    return json.dumps(section, separators=(",", ":"))


def make_truffle(path: Path, megabytes: float) -> None:
    """GraalVM 23's sampler, with hit times: stacks about 40 deep, of up to 20,000 functions."""
    rng = random.Random(0)
    sections = [_section(n, 20) for n in range(min(20_000, int(2000 * megabytes) + 10))]
    samples = 0
    with path.open("w") as file:
        file.write('{"contexts":[{"period":10,"profile":[')
        for thread in range(_THREADS):
            name = f"Thread[worker-{thread},5,main]"
            file.write(f'{"," * bool(thread)}{{"thread":"{name}","samples":[')
            parts, hits = _call_tree(rng, sections, megabytes * 1e6 / _THREADS)
            file.write("".join(parts) + "]}")
            samples += hits
        file.write(f'],"sample_count":{samples},"gathered_hit_times":true}}],')
        file.write('"version":"0.5.0","tool":"cpusampler"}\n')


def _call_tree(rng: random.Random, sections: list[str], size: float) -> tuple[list[str], int]:
    parts, open_nodes, totals = [], [], [0]
    has_sibling, nodes_left = False, max(int(size / 345), 1)
    while nodes_left or open_nodes:
        if nodes_left and rng.random() > len(open_nodes) / 80:
            own = int(rng.expovariate(0.6))
            compiled = rng.randint(0, own)
            tiers = f"{own - compiled},0,{compiled}" if compiled else str(own)
            parts.append(f'{"," * has_sibling}{{"self_tier_count":[{tiers}],')
            parts.append(f'"self_hit_count":{own},"children":[')
            open_nodes.append((int(len(sections) * rng.random() ** 3), own, tiers))
            totals.append(own)
            has_sibling, nodes_left = False, nodes_left - 1
        else:
            (function, own, tiers), total = open_nodes.pop(), totals.pop()
            totals[-1] += total
            times = sorted(_START_MS + 10 * rng.randrange(int(size / 200) + 1) for _ in range(own))
            parts.append(
                f'],"root_name":"function_{function}",'
                f'"self_hit_times":[{",".join(map(str, times))}],"tier_count":[{tiers}],'
                f'"hit_count":{total},"source_section":{sections[function]}}}'
            )
            has_sibling = True
    return parts, totals[0]


def make_truffle_cputracer(path: Path, megabytes: float) -> None:
    """Every element has a section of its own."""
    rng = random.Random(0)
    elements = []
    for number in range(int(megabytes * 1e6 / 275) + 1):
        count = int(rng.paretovariate(0.7)) % 10**9
        interpreted = min(count, 1000)
        elements.append(
            f'{{"root_name":"function_{number // 8}","count":{count},'
            f'"interpreted_count":{interpreted},"source_section":{_section(number, 0)},'
            f'"compiled_count":{count - interpreted}}}'
        )
    path.write_text(f'{{"profile":[{",".join(elements)}],"version":"0.3.0","tool":"cputracer"}}\n')


def make_truffle_memtracer(path: Path, megabytes: float) -> None:
    """The call tree."""
    rng = random.Random(0)
    depths = [0]
    for _ in range(int(megabytes * 1e6 / 170)):
        depths.append(min(max(depths[-1] + 1 - int(rng.expovariate(0.65)), 1), 40))
    own = [int(rng.expovariate(0.05)) for _ in depths]
    below, totals = [0] * 42, []
    for depth, count in zip(reversed(depths), reversed(own), strict=True):
        totals.append(count + below[depth + 1])
        below[depth], below[depth + 1] = below[depth] + totals[-1], 0
    total, rule = max(totals[-1], 1), "-" * 170
    lines = [
        rule,
        f" Call Tree with Allocation Counts. Recorded a total of {totals[-1]} allocations.",
        rule,
        f" {'Name':<96} |     Total Count |      Self Count | Location     ",
        rule,
    ]
    for depth, count, inclusive in zip(depths, own, reversed(totals), strict=True):
        number = int(20_000 * rng.random() ** 3)
        name, line = f"{'  ' * depth}function_{number}", number % 40 * 25 + 1
        lines.append(
            f" {name:<96} | {inclusive:8} {inclusive / total:6.1%} | {count:8} {count / total:6.1%}"
            f" | module_{number // 40}.py~{line}-{line + 20}:{line * 30}-{line * 30 + 600}"
        )
    path.write_text("\n".join([*lines, rule, ""]))
