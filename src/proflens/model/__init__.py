"""The tables that every reader fills, and the query that every analysis takes."""
