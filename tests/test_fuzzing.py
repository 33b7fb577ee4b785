"""A short, seeded share of the fuzzing, and every input that it once found a fault with."""

import os
import random
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from fuzzing.mutation import mutated
from fuzzing.targets import INPUTS, TARGETS

every_target = pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)


@every_target
def test_the_seeds_are_sound(target):
    assert target.seeds
    assert all(target.parse(seed) is not None for seed in target.seeds)


@pytest.mark.parametrize(
    "path", sorted(INPUTS.glob("*/*")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_kept_input_gives_answers_or_our_own_error(path):
    TARGETS[path.parent.name].exercise(path.read_bytes(), questions=100)


@every_target
def test_a_cut_at_every_byte(target):
    seed = min(target.seeds, key=len)
    for size in range(len(seed)):
        target.read(seed[:size])


@every_target
def test_awkward_values(target):
    chance, seeds = random.Random(target.name), target.seeds
    for _ in range(100):
        data = chance.choice(seeds)
        for _ in range(chance.randint(1, 3)):
            data = mutated(data, chance, target.is_binary)
        target.exercise(data)


@pytest.mark.skipif(not find_spec("atheris"), reason="atheris has no build for this Python")
def test_a_guided_run(tmp_path):
    options = ["--runs=500", "--seed=1", f"--folder={tmp_path}"]
    table = subprocess.check_output(
        [sys.executable, "-m", "fuzzing", "tharsis", *options],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        text=True,
    )
    _, name, _, inputs, edges, findings, _ = table.splitlines()[-1].split("|")
    assert (name, inputs, findings) == (" tharsis ", " 500 ", " 0 ") and edges != " 0 "
