"""Readers: bytes in, model tables out."""
