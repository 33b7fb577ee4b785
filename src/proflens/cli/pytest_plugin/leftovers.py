"""What pytest keeps of each call: output, log records, warnings, patches and properties."""

import warnings
from contextlib import ExitStack
from typing import Any

import pytest

_CAPTURES = ("capsys", "capfd", "capsysbinary", "capfdbinary", "capteesys")


class Leftovers:
    """Clears it away, so that it is no leak and each call finds what the first one found."""

    def __init__(self, item: pytest.Function, arguments: dict[str, Any], keeps_first: bool) -> None:
        plugins = item.config.pluginmanager
        logs: Any = plugins.get_plugin("logging-plugin")
        self._item, self._is_keeping = item, keeps_first
        self._handlers = [logs.caplog_handler, logs.report_handler] if logs else []
        self._capture: Any = plugins.get_plugin("capturemanager")
        self._fixtures: dict[str, Any] = item.funcargs
        self._properties = len(item.user_properties)
        self._restoring, self._during_call = ExitStack(), ExitStack()
        # Undoing the fixture's own would undo the patches of other fixtures too.
        self._patches = pytest.MonkeyPatch()
        if isinstance(arguments.get("monkeypatch"), pytest.MonkeyPatch):
            arguments["monkeypatch"] = self._patches

    def clear(self) -> None:
        self.close()
        item = self._item
        outputs = [self._fixtures[n].readouterr() for n in _CAPTURES if n in self._fixtures]
        outputs += [self._capture.read_global_capture()] if self._capture else []
        if self._is_keeping:
            self._is_keeping = False
            self._keep(outputs)
        for handler in self._handlers:
            handler.clear()
        del item.user_properties[self._properties :]
        if has_recwarn := "recwarn" in self._fixtures:
            self._fixtures["recwarn"].clear()
        # This also makes Python forget which warnings it has shown.
        self._during_call.enter_context(warnings.catch_warnings(record=not has_recwarn))

    def restore_first(self) -> None:
        """Reports and teardowns then see one call, as they would without the marker."""
        self._restoring.close()

    def close(self) -> None:
        self._patches.undo()
        self._during_call.close()

    def _keep(self, outputs: list[Any]) -> None:
        item, later = self._item, self._restoring.callback
        later(item.user_properties.extend, item.user_properties[self._properties :])
        for handler in self._handlers:
            later(_refill, handler, [*handler.records], handler.stream.getvalue())
        for output in outputs:
            for name, content in (("stderr", output.err), ("stdout", output.out)):
                text = content.decode(errors="replace") if isinstance(content, bytes) else content
                later(item.add_report_section, "call", name, text)


def _refill(handler: Any, records: list[object], text: str) -> None:
    handler.records.extend(records)
    handler.stream.write(text)
