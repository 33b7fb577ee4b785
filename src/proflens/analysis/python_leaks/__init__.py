"""Leaks in Python programs, which have few samples but free their garbage promptly."""
