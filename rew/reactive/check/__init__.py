"""A node's syntax to equations that have an order, clocks and types."""
