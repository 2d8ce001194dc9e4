"""The packages of `rewc build --python`."""
