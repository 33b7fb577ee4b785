"""Fuzzes one parser in this process: `one_target TARGET FINDINGS [libFuzzer's arguments]`."""

import hashlib
import pkgutil
import random
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path

import atheris

from fuzzing.mutation import mutated

_GUIDING = ("wire", "model", "formats")


def main():
    with atheris.instrument_imports(include=["proflens"]):
        for name in _GUIDING:
            package = import_module(f"proflens.{name}")
            for module in pkgutil.walk_packages(package.__path__, f"proflens.{name}."):
                import_module(module.name)
    from fuzzing.targets import TARGETS

    target, findings = TARGETS[sys.argv[1]], Path(sys.argv[2])
    warnings.simplefilter("error")
    # A kernel's `noexcept` function cannot raise the IndexError of a failed bounds check.
    swallowed = []
    sys.unraisablehook = lambda report: swallowed.append(report.exc_value)

    def try_input(data):
        try:
            target.exercise(data)
            if swallowed:
                raise swallowed.pop()
        except Exception as error:
            swallowed.clear()
            keep(error, data, findings)

    def mutate(data, most, seed):
        chance = random.Random(seed)
        if chance.random() < (0.8 if target.is_binary else 0.5):
            return atheris.Mutate(data, most)
        return mutated(data, chance, target.is_binary)[:most]

    atheris.Setup([sys.argv[0], *sys.argv[3:]], try_input, custom_mutator=mutate)
    atheris.Fuzz()


def keep(error, data, folder):
    """The shortest input for each place that raises, so that one fault does not end the run."""
    place = [frame[:2] for frame in traceback.extract_tb(error.__traceback__)[-3:]]
    digest = hashlib.sha256(repr(place).encode()).hexdigest()[:8]
    path = folder / f"{type(error).__name__}-{digest}"
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)
        path.with_suffix(".txt").write_text(
            "".join(traceback.format_exception(error)), errors="backslashreplace"
        )


if __name__ == "__main__":
    main()
