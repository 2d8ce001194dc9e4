"""What a module's header offers."""
