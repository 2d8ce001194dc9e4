"""The C extension that serves every module, and the libraries that it loads."""
