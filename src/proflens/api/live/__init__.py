"""Follows an input that is still being written."""
