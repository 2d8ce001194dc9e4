"""Text to checked program, and the reference evaluator that says what a program means."""
