"""Times proflens beside a yardstick and any peers. Run with `make bench`."""
