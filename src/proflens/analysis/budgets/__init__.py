"""Holds a profile to the rules of a budget."""
