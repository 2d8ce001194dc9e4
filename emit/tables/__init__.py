"""The constant tables that drive the runtime."""
