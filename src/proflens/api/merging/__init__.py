"""Sums many profiles: in this process, in workers beside it, or on a Dask cluster."""
