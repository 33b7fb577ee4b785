"""Compiles every ``*_kernel.py``. The rest of the build is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, PlatformError

SOURCE = Path("src")
# PROFLENS_CHECKED=1 turns an index mistake in a kernel into an IndexError.
CHECKED = os.environ.get("PROFLENS_CHECKED") == "1"


class BuildKernels(build_ext):
    def run(self) -> None:
        self.parallel = os.cpu_count()
        try:
            super().run()
        except (CompileError, PlatformError) as error:
            raise SystemExit(
                f"Building proflens from source needs a C compiler and Python's headers: {error}"
            ) from error


kernels = [
    Extension(
        ".".join(path.relative_to(SOURCE).with_suffix("").parts),
        [path.as_posix()],
        extra_compile_args=[] if os.name == "nt" else ["-O3", "-g0"],
    )
    for path in sorted(SOURCE.rglob("*_kernel.py"))
]

setup(
    cmdclass={"build_ext": BuildKernels},
    ext_modules=cythonize(
        kernels,
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=[str(SOURCE)],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
)
