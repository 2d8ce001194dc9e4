"""Plans and loops to C. Only this package knows how a path becomes an address."""
