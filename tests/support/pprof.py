"""Writes pprof files field by field, and asks `go tool pprof` about them."""

import re
import subprocess


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def fields(*values):
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


class PprofWriter:
    """A location is an address, or calls such as `outer>inlined`, each `name` or `name@line`."""

    def __init__(self, types=("samples/count",), packed=True, id_step=1):
        self.packed, self.id_step = packed, id_step
        self.strings, self.functions, self.locations, self.parts = {"": 0}, {}, {}, []
        for each in types:
            self.add(1, self.value_type(each))

    def add(self, number, value):
        self.parts.append(field(number, self.text(value) if isinstance(value, str) else value))
        return self

    def text(self, value):
        return self.strings.setdefault(value, len(self.strings))

    def value_type(self, text):
        return fields(*map(self.text, text.split("/")))

    def period(self, kind, value):
        return self.add(11, self.value_type(kind)).add(12, value)

    def sample(self, stack, *values, **labels):
        """The stack is outermost first."""
        stack = stack.split() if isinstance(stack, str) else stack
        content = self._repeated(1, [self._location(each) for each in stack][::-1])
        content += self._repeated(2, values)
        for key, value in labels.items():
            if isinstance(value, str):
                content += field(3, fields(self.text(key), self.text(value)))
            else:
                content += field(3, fields(self.text(key), 0, value[0], self.text(value[1])))
        return self.add(2, content)

    def finish(self):
        return b"".join([*self.parts, *(field(6, text.encode()) for text in self.strings)])

    def _repeated(self, number, values):
        if self.packed:
            return field(number, b"".join(map(varint, values)))
        return b"".join(field(number, value) for value in values)

    def _location(self, spec):
        if spec not in self.locations:
            self.locations[spec] = number = (len(self.locations) + 1) * self.id_step
            if isinstance(spec, int):
                self.add(4, fields(number, 1, spec))
            else:
                lines = [field(4, self._line(call)) for call in spec.split(">")]
                self.add(4, fields(number) + b"".join(lines[::-1]))
        return self.locations[spec]

    def _line(self, call):
        name, _, line = call.partition("@")
        if name not in self.functions:
            self.functions[name] = number = (len(self.functions) + 1) * self.id_step
            self.add(5, fields(number, self.text(name), 0, self.text("main.go")))
        return fields(self.functions[name], int(line or 1))


def go_pprof(path, *options):
    command = ["go", "tool", "pprof", *options, str(path)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600)
    return done.stdout


def go_top(path, unit):
    """Own and inclusive cost by function name."""
    units = {"nanoseconds": ["-unit=ns"], "bytes": ["-unit=B"]}.get(unit, [])
    text = go_pprof(path, "-top", "-nodecount=0", "-nodefraction=0", *units)
    rows = re.findall(
        r"(?m)^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*?)(?: \(\S*inline\))?$", text
    )
    return {name: (int(own), int(total)) for own, total, name in rows}
