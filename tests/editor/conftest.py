import pytest

from support.editor import Editor


@pytest.fixture(scope="session")
def editor():
    with Editor(
        "--stdio", capabilities={"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}
    ) as it:
        yield it
