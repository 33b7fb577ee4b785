"""Byte-level helpers shared by readers and writers. Nothing here imports NumPy."""
