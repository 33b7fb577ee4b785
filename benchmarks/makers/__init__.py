"""Large inputs for the formats that have no large real file. Each `make_*` is seeded."""
