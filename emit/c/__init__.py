"""The pieces that all generated C is made of."""
