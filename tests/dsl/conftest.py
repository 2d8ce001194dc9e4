import pytest


@pytest.fixture(autouse=True)
def unoptimised(monkeypatch):
    """These tests are about the translation, and optimising is most of a build's time."""
    monkeypatch.setenv("CFLAGS", "-O0")
