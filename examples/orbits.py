"""A small game loop with a spike and a leak to find: proflens record examples/orbits.py"""

import math
import random
import sys
import time

import proflens

FRAME_SECONDS = 1 / 120


class World:
    def __init__(self) -> None:
        chance = random.Random(1)
        self.rocks = [
            [chance.uniform(20, 200), chance.uniform(0, math.tau), 0.0, 0.0] for _ in range(1500)
        ]
        self.replay: list[bytearray] = []
        self.routes: dict[int, int] = {}


@proflens.zone("physics")
def move(world: World) -> None:
    for rock in world.rocks:
        rock[1] += 3 / rock[0]
        rock[2], rock[3] = rock[0] * math.cos(rock[1]), rock[0] * math.sin(rock[1])


def nearest_rocks(rocks: list[list[float]]) -> dict[int, int]:
    distances = [[math.hypot(a[2] - b[2], a[3] - b[3]) for b in rocks] for a in rocks]
    return {index: row.index(sorted(row)[1]) for index, row in enumerate(distances)}


@proflens.zone("ai")
def think(world: World, frame: int) -> None:
    miners = 450 if frame % 150 == 100 else 40
    proflens.variable("miners", miners)
    world.routes = nearest_rocks(world.rocks[:miners])


@proflens.zone("draw")
def draw(world: World) -> bytearray:
    screen = bytearray(400 * 400)
    for _, _, x, y in world.rocks:
        screen[int(y + 200) * 400 + int(x + 200)] = 255
    return screen


def remember(world: World, screen: bytearray) -> None:
    world.replay.append(screen[::2])


def play(frames: int) -> None:
    world = World()
    for frame in range(frames):
        started = time.perf_counter()
        with proflens.zone("frame"):
            move(world)
            think(world, frame)
            remember(world, draw(world))
        time.sleep(max(0, started + FRAME_SECONDS - time.perf_counter()))


if __name__ == "__main__":
    play(int(sys.argv[1]) if len(sys.argv) > 1 else 480)
