"""What editors and other viewers of a spec use: a language server, and a lexer for Pygments."""
