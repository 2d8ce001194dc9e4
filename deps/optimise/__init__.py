"""The passes over plans."""
