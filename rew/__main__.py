"""`python -m rew` is `rewc`."""

from rew.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
