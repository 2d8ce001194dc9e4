"""Type inference within one definition."""
