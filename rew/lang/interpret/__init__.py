"""The reference evaluator, its values, and those values as text."""
