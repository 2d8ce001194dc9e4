"""`rewc raise`: rules written as C, which turn loops into library calls."""
