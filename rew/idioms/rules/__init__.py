"""Rules: from a `.pat` file to a compiled library."""
