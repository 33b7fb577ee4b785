"""Recognises formats by the first bytes of a file, without importing their readers."""

import re
from collections.abc import Callable

_START = rb"(?:\xef\xbb\xbf)?\s*"
_FIRST_KEY = re.compile(_START + rb'(\[\s*)?\{\s*"([^"]*)"\s*:')
_IS_JSON = re.compile(_START + rb'(\[\s*)?\{\s*"')
_FOLDED_LINE = re.compile(rb"[^\0-\x08]*[ \t]-?(\d++(\.\d*+)?|\.\d++)([eE][-+]?\d++)?\s*")
_TRACE_EVENTS = re.compile(
    rb'"traceEvents"\s*:\s*\[|"ph"\s*:\s*"."|\A' + _START + rb'\{\s*"samples"\s*:\s*\[\s*\{'
)
_LONG_LINE = 1000
_ENOUGH_PPROF_FIELDS = 32
# What the messages inside a pprof profile may start with.
_PPROF_KEYS = b"\x08\x0a\x10\x12\x18\x1a\x20\x22\x28\x38"


def first_key(head: bytes) -> str | None:
    """The first key of an object; or after `[`, that of an array's first object."""
    found = _FIRST_KEY.match(head)
    return found and "[" * bool(found[1]) + found[2].decode(errors="replace")


def starts_with_key(*keys: str) -> Callable[[bytes], bool]:
    return lambda head: first_key(head) in keys


def _has_key(head: bytes, *keys: str) -> bool:
    return bool(re.search(rb'"(%b)"\s*:' % "|".join(map(re.escape, keys)).encode(), head))


def is_parquet(head: bytes) -> bool:
    """A page's header or the footer comes next, which tells it from a stack that starts so."""
    return head.startswith(b"PAR1\x15")


def is_recording(head: bytes) -> bool:
    return head.startswith(b"\x89PROFLENS")


def is_memtrace(head: bytes) -> bool:
    return head.startswith(b"\xc1\x1f\xfc\xc1")


def is_flutter_report(head: bytes) -> bool:
    key = first_key(head)
    return key == "precompiler-trace" or (
        key in ("n", "value", "type", "children") and b'"children"' in head
    )


def is_heap_snapshot(head: bytes) -> bool:
    """Dart's snapshot profiles have the same layout, but other types."""
    return first_key(head) == "snapshot" and b'"concatenated string"' in head


def is_cpu_profile(head: bytes) -> bool:
    keys = ("nodes", "startTime", "endTime", "samples", "timeDeltas")
    return first_key(head) in keys and (first_key(head) != "nodes" or _has_key(head, "callFrame"))


def is_speedscope(head: bytes) -> bool:
    keys = ("profiles", "shared", "activeProfileIndex", "exporter")
    is_likely = b"speedscope.app" in head or _has_key(head, *keys)
    return bool(_IS_JSON.match(head)) and is_likely


def is_chrome_trace(head: bytes) -> bool:
    """Its events may hold any keys, so this is asked before the other JSON formats."""
    if not _IS_JSON.match(head):
        return False
    keys = ("traceEvents", "ph", "displayTimeUnit", "otherData", "systemTraceEvents")
    # Each of these may push the events out of the head: from DevTools, PyTorch and viztracer.
    openings = ("metadata", "stackFrames", "schemaVersion", "deviceProperties", "file_info")
    is_likely = _has_key(head, *keys) or first_key(head) in openings
    # The keys of a program tree are the names in a program.
    is_other = first_key(head) in ("#size", "#type") or is_truffle(head)
    return bool(_TRACE_EVENTS.search(head)) or (is_likely and not is_other)


TRUFFLE_MEMBER = re.compile(
    rb'"(?:(?:self_hit_count|self_tier_count|gathered_hit_times|source_section)" ?:'
    rb'|tool" ?: ?"cpu(?:sampler|tracer)")'
)
MEMORY_TRACER_HEADING = re.compile(rb"with Allocation Counts\. Recorded a total of (\d{1,18}) ")


def is_truffle(head: bytes) -> bool:
    """Key order is hash order, so `tool` may come last."""
    return b'"' in head and bool(TRUFFLE_MEMBER.search(head))


def is_memory_tracer(head: bytes) -> bool:
    return bool(MEMORY_TRACER_HEADING.search(head))


def is_pprof(head: bytes) -> bool:
    """It has no signature, so the fields that are all there must be those of a profile."""
    position = 0
    fields: list[int] = []

    def number() -> int:
        nonlocal position
        value = shift = 0
        while position < len(head) and shift < 70:
            value, shift = value | (head[position] & 0x7F) << shift, shift + 7
            position += 1
            if head[position - 1] < 0x80:
                break
        return value

    while position < len(head) and len(fields) < _ENOUGH_PPROF_FIELDS:
        field, wire_type = divmod(number(), 8)
        if (field, wire_type) == (200, 2) and 1 in fields:
            return b'{"proflens_merge"' in head
        is_message = field in (1, 2, 3, 4, 5, 6, 11) or (field == 13 and wire_type == 2)
        if not 1 <= field <= 15 or wire_type != 2 * is_message:
            return False
        size = number() * is_message
        if field == 6 and 6 not in fields and size:
            return False  # The first string is empty.
        if field not in (6, 13) and head[position : position + min(size, 1)] not in _PPROF_KEYS:
            return False
        position += size
        fields.append(field)
    is_text = min(head, default=0) >= ord("\t")
    return len(fields) > 1 and not is_text and not {1, 2, 4, 5, 6}.isdisjoint(fields)


def is_folded(head: bytes) -> bool:
    """Lines that end in a number. The last may be cut, by the end of the head or of the file."""
    lines = head.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    lines = [line for line in lines if line.strip() and line.split(None, 1)[0] != b"#"]
    if _IS_JSON.match(head) or b"\0" in head or not lines:
        return False
    fits = [bool(_FOLDED_LINE.fullmatch(line)) for line in lines]
    if not fits[-1] and not lines[-1].endswith((b"\n", b"\r")):
        if len(lines) == 1:
            return _starts_a_stack(lines[0])
        fits.pop()
    has_stack = any(fit and b";" in line for fit, line in zip(fits, lines, strict=False))
    whole = b"".join(lines[: len(fits)])
    is_text = whole.decode(errors="ignore").encode() == whole
    return sum(fits) > (0.5 if has_stack else 0.8 if is_text else 1) * len(fits)


def _starts_a_stack(line: bytes) -> bool:
    """Many frames, or a few with names as long as those of C++ templates."""
    has_long_names = len(line) > _LONG_LINE and (b";" in line or b"::" in line)
    is_text = min(line) >= ord("\t") and not re.match(rb'\s*\[\s*"', line)
    return line.count(b";") > 10 or (has_long_names and is_text)
