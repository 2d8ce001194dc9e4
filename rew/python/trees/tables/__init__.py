"""Node tables: a tree as arrays with one row for each node."""
