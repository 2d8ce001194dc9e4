"""The build cache builds once, and again only when it must."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from rew.native.cache import Built, cached


class Builder:
    """Copies `source`, or a fixed text, into the entry, and counts how often."""

    def __init__(self, source=None):
        self.source, self.builds = source, 0

    def __call__(self, folder):
        self.builds += 1
        (folder / "out").write_text(
            self.source.read_text() if self.source and self.source.exists() else "fixed"
        )
        (folder / "out").chmod(0o755)
        return Built([self.source] if self.source else [], ["a warning"])

    def result(self, key="key"):
        return (cached([key], self).folder / "out").read_text()


@contextmanager
def holder(key, forking=False):
    """Another process that has the entry, with its folder. If `forking`, only that one's child lives on."""
    script = f"""if True:
        import os, sys
        from rew.native.cache import Built, cached

        entry = cached([{key!r}], lambda folder: Built())
        if not ({forking} and os.fork()):
            print(entry.folder, flush=True)
            sys.stdin.read()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        folder = Path(process.stdout.readline().strip())
        if forking:
            process.wait()
        yield folder


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("REW_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_hit_builds_nothing_and_repeats_the_notes():
    builder = Builder()
    assert cached(["key"], builder) == cached(["key"], builder)
    assert cached(["key"], builder).notes == ("a warning",)
    assert builder.builds == 1


def test_keys_differ_in_where_their_parts_end():
    builder = Builder()
    assert cached(["ab", "c"], builder).folder != cached(["a", "bc"], builder).folder


def test_an_input_that_appears_changes_or_goes_is_noticed(tmp_path):
    builder = Builder(tmp_path / "module")
    assert builder.result() == "fixed"
    for text in ("one", "two"):
        builder.source.write_text(text)
        os.utime(builder.source, (1, 1))
        assert builder.result() == text
    builder.source.unlink()
    assert builder.result() == "fixed"


def test_an_input_saved_during_the_build_is_built_again(tmp_path):
    builder = Builder(tmp_path / "module")
    builder.source.write_text("old")

    def interrupted(folder):
        built = builder(folder)
        builder.source.write_text("new")
        os.utime(builder.source, ns=(time.time_ns(),) * 2)
        return built

    cached(["key"], interrupted)
    assert builder.result() == "new"


@pytest.mark.parametrize("pattern", ["*.json", "*/out"])
@pytest.mark.parametrize(
    "damage",
    [
        os.unlink,
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-2] + b"\xff]"),
    ],
    ids=["lost", "emptied", "altered"],
)
def test_a_damaged_entry_is_replaced(root, pattern, damage):
    builder = Builder()
    builder.result()
    damage(*root.glob(pattern))
    assert [builder.result(), builder.result(), builder.builds] == ["fixed", "fixed", 2]


def test_a_program_that_lost_its_mode_is_replaced(root):
    builder = Builder()
    (cached(["key"], builder).folder / "out").chmod(0o644)
    assert os.access(cached(["key"], builder).folder / "out", os.X_OK)


def test_a_failed_build_leaves_nothing(root):
    def failing(folder):
        (folder / "half").write_text("")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached(["key"], failing)
    assert list(root.iterdir()) == []


def test_an_unwritable_cache_still_builds_and_says_so(root):
    root.write_text("a file stands in the way")
    entry = cached(["key"], Builder())
    assert (entry.folder / "out").read_text() == "fixed"
    assert "REW_CACHE_DIR" in entry.notes[-1]


def test_only_our_own_old_entries_are_pruned(root):
    builder = Builder()
    with holder("old") as old, holder("used") as used:
        pass
    (root / "thesis.tex").write_text("mine")
    for path in root.iterdir():
        os.utime(path, (1, 1))
    with holder("used"):
        pass
    builder.result("new")
    assert [old.exists(), used.exists(), (root / "thesis.tex").exists()] == [False, True, True]


def test_an_old_entry_stays_while_a_process_has_it(root):
    own = cached(["own"], Builder()).folder
    with holder("other") as other, holder("inherited", forking=True) as inherited:
        for path in root.iterdir():
            os.utime(path, (1, 1))
        Builder().result("new")
        assert [own.exists(), other.exists(), inherited.exists()] == [True, True, True]


def test_many_processes_fill_one_entry_at_once():
    script = """if True:
        import time
        from rew.native.cache import Built, cached

        def build(folder):
            with open(folder / "out", "w", buffering=1) as out:
                for line in "abc":
                    print(line, file=out)
                    time.sleep(0.05)
            return Built()

        for _ in range(5):
            print((cached(["key"], build).folder / "out").read_text(), end="")
    """
    racers = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in range(5)]
    assert [racer.communicate()[0] for racer in racers] == [b"a\nb\nc\n" * 5] * 5
