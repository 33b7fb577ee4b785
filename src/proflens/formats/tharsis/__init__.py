"""Tharsis.prof: raw streams, captures of the Despiker pipe, and the CSV form."""
