"""Chrome traces as viztracer writes them, speedscope files as py-spy does, and Node's profiles."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

_FUNCTIONS = 3000
_THREADS = 4


class _Program:
    """A call graph in which each function has a few callees, some much likelier than others."""

    def __init__(self) -> None:
        self.random = rng = random.Random(5)
        verbs = ["parse", "load", "render", "visit", "encode", "resolve", "update", "match"]
        self.names = [f"{rng.choice(verbs)}_item{n}" for n in range(_FUNCTIONS)]
        self.files = [f"/app/package{n % 17}/module{n % 211}.py" for n in range(_FUNCTIONS)]
        self.lines = [rng.randrange(1, 900) for _ in range(_FUNCTIONS)]
        self._callees = [rng.sample(range(_FUNCTIONS), 6) for _ in range(_FUNCTIONS)]

    def callee(self, function: int) -> int:
        return self._callees[function][int(6 * self.random.random() ** 4)]

    def stacks(self) -> Iterator[list[int]]:
        """Each keeps most of the one before. The list is reused."""
        rng, stack = self.random, [0]
        while True:
            del stack[max(1, len(stack) - int(rng.expovariate(0.25))) :]
            while len(stack) < 45 and rng.random() < 0.8:
                stack.append(self.callee(stack[-1]))
            yield stack


def make_chrome(path: Path, megabytes: float) -> None:
    program = _Program()
    rng = program.random
    with path.open("w") as file:
        file.write('{"traceEvents": [{"ph": "M", "pid": 700, "tid": 700, "name": "process_name", ')
        size = file.write('"args": {"name": "MainProcess"}}')
        for thread in range(_THREADS):
            ids = f'"pid": 700, "tid": {700 + thread}'
            file.write(f', {{"ph": "M", {ids}, "name": "thread_name", ')
            file.write(f'"args": {{"name": "Thread-{thread}"}}}}')
            now, calls = 2_426_395_243_438, list[tuple[int, int]]()
            while (is_growing := size < megabytes * 1e6 * (thread + 1) / _THREADS) or calls:
                now += rng.randrange(50, 3000)
                if is_growing and (not calls or (len(calls) < 30 and rng.random() < 0.5)):
                    calls.append((program.callee(calls[-1][0] if calls else 0), now))
                    continue
                n, start = calls.pop()
                size += file.write(
                    f', {{{ids}, "ts": {start / 1000}, "ph": "X", "cat": "fee", '
                    f'"dur": {(now - start) / 1000}, '
                    f'"name": "{program.names[n]} ({program.files[n]}:{program.lines[n]})"}}'
                )
        file.write('], "viztracer_metadata": {"version": "1.1.1", "overflow": false}}')


def make_speedscope(path: Path, megabytes: float) -> None:
    program = _Program()
    stacks, texts = program.stacks(), list(map(str, range(_FUNCTIONS)))
    profiles = []
    for thread in range(_THREADS):
        samples, size = [], 0
        while size < megabytes * 1e6 / _THREADS:
            samples.append(",".join(map(texts.__getitem__, next(stacks))))
            size += len(samples[-1]) + len("[],0.01,")
        profiles.append(
            f'{{"type":"sampled","name":"Thread {700 + thread}","unit":"seconds","startValue":0.0,'
            f'"endValue":{len(samples) / 100},"samples":[[{"],[".join(samples)}]],'
            f'"weights":[{",".join(["0.01"] * len(samples))}]}}'
        )
    frames = [
        {"name": name, "file": file, "line": line, "col": None}
        for name, file, line in zip(program.names, program.files, program.lines, strict=True)
    ]
    path.write_text(
        '{"$schema":"https://www.speedscope.app/file-format-schema.json",'
        f'"profiles":[{",".join(profiles)}],"shared":{{"frames":{_compact(frames)}}},'
        '"activeProfileIndex":null,"exporter":"py-spy@0.4.4","name":"py-spy profile"}'
    )


def make_cpuprofile(path: Path, megabytes: float) -> None:
    """Half of the bytes are nodes, and half are samples."""
    program = _Program()
    rng = program.random
    functions, children, node_of = [0], [list[int]()], dict[tuple[int, int], int]()
    for stack in program.stacks():
        node = 0
        for function in stack:
            parent, node = node, node_of.setdefault((node, function), len(functions))
            if node == len(functions):
                functions.append(function)
                children.append([])
                children[parent].append(node + 1)
        if len(functions) > megabytes * 1e6 / 2 / 185:
            break
    count = int(megabytes * 1e6 / 2 / (6 + len(str(len(functions))) - 0.5))
    samples = [2 + int((len(functions) - 1) * rng.random() ** 3) for _ in range(count)]
    deltas = rng.choices([*range(1050, 1100), 12, 251, 4799, -3], k=count)
    hits = [0] * len(functions)
    for sample in samples:
        hits[sample - 1] += 1
    nodes = [
        {
            "id": node + 1,
            "callFrame": {
                "functionName": program.names[n] if node else "(root)",
                "scriptId": str(n % 211),
                "url": f"file://{program.files[n][:-2]}js" if node else "",
                "lineNumber": program.lines[n] if node else -1,
                "columnNumber": n % 40 if node else -1,
            },
            "hitCount": hits[node],
        }
        | ({"children": children[node]} if children[node] else {})
        for node, n in enumerate(functions)
    ]
    times = {"startTime": 2_400_000_000, "endTime": 2_400_000_500 + sum(deltas)}
    path.write_text(_compact({"nodes": nodes, **times, "samples": samples, "timeDeltas": deltas}))


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
