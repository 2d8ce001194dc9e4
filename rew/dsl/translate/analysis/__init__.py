"""What is found out about a Python function before it is translated."""
