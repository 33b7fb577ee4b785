import ast
from importlib import import_module
from pathlib import Path

import proflens


def test_type_checkers_see_the_names_that_are_there_at_run_time():
    module = ast.parse(Path(proflens.__file__).read_text(encoding="utf-8"))
    (for_checkers,) = (node.body for node in module.body if isinstance(node, ast.If))
    homes = {alias.asname: node.module for node in for_checkers for alias in node.names}
    assert sorted(homes) == proflens.__all__ == dir(proflens)
    for name, home in homes.items():
        assert getattr(proflens, name) is getattr(import_module(home), name)
