"""Names that change from run to run."""

import re
from collections.abc import Callable, Sequence
from functools import partial

# A root without a name is called by Java's text for it, which ends in the object's hash.
_OBJECT_HASH = re.compile(r"(?<=\w)@[0-9a-f]{1,8}$")


def stable_names(names: Sequence[str], newest: Sequence[str]) -> Callable[[str], str]:
    return partial(_OBJECT_HASH.sub, "")
