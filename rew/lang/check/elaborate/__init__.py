"""A well-typed definition to the nodes of the checked program."""
