"""Reactive nodes: equations over streams, checked and then lowered to one rewrite of their state."""
