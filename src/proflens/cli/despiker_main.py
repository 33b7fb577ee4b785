"""The `despiker` executable."""

import sys

from proflens.api.live.pipe import is_pipe, standard_input


def main() -> None:
    # The sender is writing already, and would block while the rest is imported.
    if is_pipe("-") and not any(word.startswith(("-r", "--file-raw")) for word in sys.argv[1:]):
        standard_input()
    from proflens.cli import main as proflens

    sys.argv.insert(1, "despiker")
    proflens.main()
