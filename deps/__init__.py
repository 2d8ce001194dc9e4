"""What must wait for what: conflicts between moves, and the effects of calls."""
