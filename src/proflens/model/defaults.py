"""How much is shown and recorded unless told otherwise."""

ROWS = 20
TREE_ROWS = 50
SERIES = 6
POINTS = 100
FRAMES = 5

CATCH_ALL = "(other)"
"""The name of the series that takes what joins no other."""

SAMPLE_EVERY = "512KiB"
PERIOD = "5ms"
STACK_LIMIT = 10_000
SQL_ROWS = 100
