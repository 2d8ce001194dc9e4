"""The searches for proofs and for witnesses. Nothing that they find counts until the checker accepts it."""
