"""Proofs that definitions end. Each is found with solvers, and then checked exactly without them."""
