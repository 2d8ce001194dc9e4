"""Definitions that a Dask cluster gets once. Dask itself is imported only by a call of `rew.upload`."""
