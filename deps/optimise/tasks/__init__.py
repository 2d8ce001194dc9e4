"""Independent calls as tasks for several threads."""
