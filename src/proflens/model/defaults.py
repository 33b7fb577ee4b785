"""How much a report shows unless told otherwise."""

ROWS = 20
TREE_ROWS = 50
SERIES = 6
POINTS = 100
FRAMES = 5

CATCH_ALL = "(other)"
"""The name of the series that takes what joins no other."""
