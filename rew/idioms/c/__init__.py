"""C: from its text to terms, and back."""
