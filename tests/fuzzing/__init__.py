"""Fuzzing of every parser. docs/testing.md says how to run it."""
