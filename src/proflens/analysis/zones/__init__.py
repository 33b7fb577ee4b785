"""Analyses of zones: periods that lie inside each other, and the frames among them."""
