"""Profiles of unusual shapes, and every question about them."""
