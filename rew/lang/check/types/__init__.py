"""The types that a program defines or writes."""
