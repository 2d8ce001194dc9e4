"""`rewc build` replaces its files as a save does."""

import os
import signal
import subprocess
import sys

import pytest

from rew.cli import main


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.rew").write_text("one : int = 1\n")
    return tmp_path


def test_links_are_followed_whether_or_not_their_file_exists(here):
    (here / "include").mkdir()
    (here / "one.h").symlink_to("include/public.h")
    (here / "real.c").write_text("old")
    (here / "one.c").symlink_to("real.c")
    assert main(["one.rew"]) == 0
    assert (here / "one.h").is_symlink() and os.listdir(here / "include") == ["public.h"]
    assert (here / "one.c").is_symlink() and "one_one(" in (here / "real.c").read_text()


@pytest.mark.parametrize("target", ["one.h", "one.c", "one.rew", "no/folder"])
def test_a_link_that_will_not_do_leaves_everything_as_it_was(here, capsys, target):
    (here / "one.c").write_text("old")
    (here / "one.h").symlink_to(target)
    assert main(["one.rew"]) == 1
    assert "one.h" in capsys.readouterr().err
    assert (here / "one.c").read_text() == "old" and (here / "one.h").is_symlink()
    assert sorted(os.listdir(here)) == ["one.c", "one.h", "one.rew"]


def test_permissions_owner_and_group_are_kept(here):
    header, owners = here / "one.h", (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    header.touch()
    header.chmod(0o660)
    os.chown(header, *owners)
    assert main(["one.rew"]) == 0
    status = header.stat()
    assert status.st_size and (status.st_mode & 0o777, status.st_uid, status.st_gid) == (0o660, *owners)


def test_the_drafts_of_a_killed_build_are_removed_and_no_others(here):
    (here / ".rewc-mine").mkdir()
    (here / ".rewc-mine" / ".lock").touch()
    script = """if True:
        import pathlib, sys
        from rew.cli.outputs import drafts_in

        with drafts_in(pathlib.Path()):
            print(flush=True)
            sys.stdin.read()
    """
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        assert main(["one.rew"]) == 0
        assert len(list(here.glob(".rewc-*"))) == 2
        other.send_signal(signal.SIGKILL)
        other.wait()
    assert main(["one.rew"]) == 0
    assert [folder.name for folder in here.glob(".rewc-*")] == [".rewc-mine"]
