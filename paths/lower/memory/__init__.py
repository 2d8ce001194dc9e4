"""What lowering knows of memory, and the steps that change it."""
