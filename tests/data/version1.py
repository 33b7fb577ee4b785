import os
import time

import proflens

kept = []


def spin(seconds):
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pass


def play(frames, slow):
    for frame in range(frames):
        with proflens.zone("frame"):
            with proflens.zone("update"):
                proflens.variable("frame number", frame)
                spin(0.06 if frame == slow else 0.002)
                if frame == slow:
                    bytearray(8 << 20)
            with proflens.zone("draw"):
                kept.append(bytearray(600_000))
        time.sleep(0.01)


if os.fork() == 0:
    play(8, slow=None)
    os._exit(0)
play(24, slow=12)
os.wait()
