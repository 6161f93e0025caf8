"""Running tasks on a Dask cluster, which does the scheduling."""
