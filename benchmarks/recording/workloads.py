"""The programs that are recorded. Each line of input runs one step, and gets its times back."""

import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path

import proflens

Step = Callable[[], object]

ANSWER = "step took"


def _sources(*modules: str) -> list[str]:
    folder = Path(sysconfig.get_path("stdlib"))
    return [(folder / f"{name}.py").read_text(encoding="utf-8") for name in modules]


def allocation() -> Step:
    """Parses and prints modules of the standard library, and round-trips their outline as JSON."""
    import ast
    import json

    sources = _sources("textwrap", "shlex", "tempfile", "pprint")

    def step() -> None:
        for source in sources:
            with proflens.zone("module"):
                tree = ast.parse(source)
                nodes = [{"type": type(n).__name__, "fields": n._fields} for n in ast.walk(tree)]
                json.loads(json.dumps({"text": ast.unparse(tree), "nodes": nodes}))

    return step


def numpy() -> Step:
    """Rounds of k-means, with large temporary arrays and small ones."""
    import numpy as np

    points = np.random.default_rng(0).normal(size=(4000, 8))

    def step() -> None:
        centres = points[:16]
        for _ in range(16):
            with proflens.zone("round"):
                nearest = np.square(points[:, None] - centres).sum(axis=2).argmin(axis=1)
                centres = np.array([points[nearest == k].mean(axis=0) for k in range(16)])

    return step


def threads() -> Step:
    """Four threads index texts, holding the GIL, and compress them, without it."""
    import re
    import zlib
    from collections import Counter
    from concurrent.futures import ThreadPoolExecutor

    texts, pool = _sources("argparse", "inspect", "typing", "tarfile") * 2, ThreadPoolExecutor(4)

    def index(text: str) -> object:
        with proflens.zone("text"):
            words = Counter(word.lower() for word in re.findall(r"\w+", text))
            return words.most_common(10), zlib.compress(text.encode())

    return lambda: list(pool.map(index, texts))


def asyncio() -> Step:
    """Twenty clients ask a server for JSON over pairs of sockets."""
    import json
    import socket
    from asyncio import gather, open_connection, run

    async def server(end: socket.socket) -> None:
        reader, writer = await open_connection(sock=end)
        async for line in reader:
            with proflens.zone("request"):
                rows = [{"id": n, "name": f"row {n}"} for n in range(json.loads(line)["rows"])]
                writer.write(json.dumps(rows).encode() + b"\n")
                await writer.drain()
        writer.close()

    async def client(end: socket.socket) -> None:
        reader, writer = await open_connection(sock=end)
        for rows in range(50):
            writer.write(json.dumps({"rows": rows}).encode() + b"\n")
            json.loads(await reader.readline())
        writer.close()

    async def step() -> None:
        pairs = [socket.socketpair() for _ in range(20)]
        await gather(*(side for a, b in pairs for side in (server(a), client(b))))

    return lambda: run(step())


WORKLOADS = {each.__name__: each for each in (allocation, numpy, threads, asyncio)}

if __name__ == "__main__":
    run_step = WORKLOADS[sys.argv[1]]()
    for _ in sys.stdin:
        wall, cpu = time.perf_counter(), time.process_time()
        run_step()
        print(f"\n{ANSWER}", time.perf_counter() - wall, time.process_time() - cpu, flush=True)
