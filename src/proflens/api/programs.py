"""What starting another program needs."""

import os
import shutil
import sysconfig

_PR_SET_PDEATHSIG = 1


def find_command(name: str) -> str | None:
    # An environment's own commands come last, for when it has not been activated.
    folders = [os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")]
    return shutil.which(name, path=os.pathsep.join(folders))


def end_with_parent(parent: int, number: int) -> None:
    """This process gets the signal when its parent ends, even by SIGKILL. It lasts through exec."""
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(number))
    if os.getppid() != parent:
        os.kill(os.getpid(), number)
