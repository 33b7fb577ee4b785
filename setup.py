"""Compiles every ``*_kernel.py`` and bundles the viewer. The rest is in pyproject.toml."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import CompileError, PlatformError

SOURCE = Path("src")
WEB = Path("web")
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


class BuildWithViewer(build_py):
    def run(self) -> None:
        npm = shutil.which("npm")
        if npm is None:
            raise SystemExit("Building proflens from source needs Node.js 20 or later, with npm.")
        installed = WEB / "node_modules" / ".package-lock.json"
        lock = WEB / "package-lock.json"
        try:
            if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
                subprocess.run([npm, "ci", "--omit=dev", "--ignore-scripts"], cwd=WEB, check=True)
            subprocess.run([npm, "run", "build"], cwd=WEB, check=True)
        except subprocess.CalledProcessError as error:
            raise SystemExit(f"The viewer could not be built: {error}") from error
        # The list of package data may have been made before the bundle was there.
        vars(self).pop("data_files", None)
        super().run()


kernels = [
    Extension(
        ".".join(path.relative_to(SOURCE).with_suffix("").parts),
        [path.as_posix()],
        extra_compile_args=[] if os.name == "nt" else ["-O3", "-g0"],
    )
    for path in sorted(SOURCE.rglob("*_kernel.py"))
    if sys.platform == "linux" or path.parent.name != "recording"
]

setup(
    cmdclass={"build_ext": BuildKernels, "build_py": BuildWithViewer},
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
