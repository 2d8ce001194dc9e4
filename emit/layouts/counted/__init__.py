"""The counted layout: nodes of every type in one heap, each with a count of its owners."""
