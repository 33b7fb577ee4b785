"""The functions in which a thread is known to be asleep or waiting."""

import re

import numpy as np

from proflens.model.arrays import Mask
from proflens.model.profile import ProfileData
from proflens.model.samples import WAITING
from proflens.model.tables import Locations
from proflens.model.texts_kernel import containing, which

# Whole names: of V8, of Python's and Java's built-ins, of Go's runtime, and of C libraries.
_WAITS = re.compile(
    r"\(idle\)|time\.sleep|_thread\.(lock|RLock)\.acquire|select\.(select|e?poll\.poll)"
    r"|_queue\.SimpleQueue\.get|posix\.wait(pid)?"
    r"|(java[./]lang[./])?(Thread\.sleep(Nanos)?0?|Object\.wait0?)|Unsafe\.park"
    r"|runtime\.(usleep|futex|futexsleep|gopark|epollwait|kevent|pthread_cond_(timed)?wait)"
    r"|_*(GI_+)?(u?sleep|(clock_)?nanosleep|e?poll(_p?wait)?|ppoll|pselect|kevent|futex_wait"
    r"|pthread_cond_(timed|clock)?wait|psynch_cvwait|mach_msg2?_trap)"
    r"|(Nt|Zw)?WaitFor(Single|Multiple)Objects?(Ex)?|NtDelayExecution"
)
# A sampler of Python sees no built-ins, only the standard library's function that called one.
_PYTHON_WAITS = {
    "threading.py": ("wait", "_wait_for_tstate_lock", "_acquire_restore", "join", "_shutdown"),
    "selectors.py": ("select",),
    "socket.py": ("accept",),
    "subprocess.py": ("_try_wait",),
}


def idle_events(profile: ProfileData) -> Mask:
    """Those that the sampler saw waiting, or else whose innermost location waits, hidden or not."""
    if state := profile.events.categories.get("state"):
        return state.is_any(WAITING)
    return idle_locations(profile)[profile.stacks.location].take(profile.events.stack)


def idle_locations(profile: ProfileData) -> Mask:
    if "idle" not in profile.cache:
        profile.cache["idle"] = _find_idle(profile.locations)
    found: Mask = profile.cache["idle"]
    return found


def _find_idle(locations: Locations) -> Mask:
    name, file = locations.name, locations.file
    # A program may well have its own function called poll or sleep.
    is_idle: Mask = locations.is_library | file.is_any("") | name.is_any("(idle)")
    rows = np.flatnonzero(is_idle)
    codes, names = name.take(rows).compact()
    is_wait = which(_WAITS.fullmatch, names)
    for code in np.flatnonzero(containing(names, "Unsafe.park")).tolist():
        is_wait[code] |= names[code].endswith((".Unsafe.park", "/Unsafe.park"))
    is_idle[rows] = is_wait[codes]
    modules = [re.split(r"[/\\]", text)[-1] for text in file.names]
    in_module = np.array([module in _PYTHON_WAITS for module in modules])[file.codes]
    for row in np.flatnonzero(in_module & locations.is_library).tolist():
        waits = _PYTHON_WAITS[modules[file.codes[row]]]
        is_idle[row] = name.text(row).rpartition(".")[2] in waits
    return is_idle
