"""Analyses: a profile and a query in, a plain result value out."""
