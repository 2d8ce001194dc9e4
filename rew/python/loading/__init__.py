"""From a spec to a Python module."""
