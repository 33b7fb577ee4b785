"""Flame graphs and treemaps as standalone SVG."""
