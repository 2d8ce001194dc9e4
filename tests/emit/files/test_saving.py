"""A save replaces a file in one step, keeps what belongs to it, and tidies up after killed saves."""

import fcntl
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys

import pytest

from support.modules import probe, program
from support.programs import STRICT

HAND = "Card(Ace, (7, Fold), 0xff)"
MAGIC = b"\x89REW\r\n\x1a\n"
NO_PROCESS = 999_999_999
NOBODY = 65534
TRACED = r"(flock|fsync|rename|close)\w*\((?:\d+<(.*?)>)?"

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs to give files away")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def save(path):
    assert probe("hand", "save", path, texts=[HAND]) == [HAND]
    assert probe("hand", "load", path) == [HAND]


def plain_probe(*flags):
    return program("probe", "trees", "bfs", (*STRICT, "-O0", *flags))


def save_by(*command, **options):
    return subprocess.run(
        command, input=b"4\nFold", stdout=subprocess.DEVNULL, timeout=60, **options
    ).returncode


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def test_a_save_that_fails_leaves_the_old_file_alone(tmp_path):
    def refuse_large_files():
        limit_files()
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    path = tmp_path / "hand"
    path.write_bytes(b"old")
    assert probe("hand", "save", path, texts=[HAND], before=refuse_large_files) == [
        f"io-error 0:0: cannot write {path}: File too large"
    ]
    assert path.read_bytes() == b"old" and os.listdir(tmp_path) == ["hand"]


@pytest.mark.parametrize("flags", [(), ("-U__linux__",)], ids=["here", "posix"])
def test_a_save_that_is_killed_leaves_the_old_file_and_the_next_tidies_up(tmp_path, flags):
    path = tmp_path / "hand"
    path.write_bytes(b"old")
    assert save_by(plain_probe(*flags), "hand", "save", path, preexec_fn=limit_files) == -signal.SIGXFSZ
    assert path.read_bytes() == b"old" and len(os.listdir(tmp_path)) == 2
    assert save_by(plain_probe(*flags), "hand", "save", "other", cwd=tmp_path) == 0
    assert sorted(os.listdir(tmp_path)) == ["hand", "other"]


def test_only_abandoned_drafts_are_tidied(tmp_path):
    def draft(process, attempt, data=MAGIC, suffix=""):
        file = tmp_path / f".rew-{process}-{attempt}.tmp{suffix}"
        file.write_bytes(data)
        return file

    abandoned = [draft(NO_PROCESS, 0), draft(NO_PROCESS, 1, b""), draft(os.getpid(), 0)]
    os.utime(abandoned[-1], (1, 1))
    held = draft(NO_PROCESS, 2)
    draft(os.getpid(), 1), draft(NO_PROCESS, 3, b"my notes"), draft(NO_PROCESS, "04")
    (tmp_path / f".rew-{NO_PROCESS}-5.tmp").symlink_to(draft(NO_PROCESS, 6, suffix=".kept"))
    os.mkfifo(tmp_path / f".rew-{NO_PROCESS}-7.tmp")
    before = set(tmp_path.iterdir())
    with held.open() as holding:
        fcntl.flock(holding, fcntl.LOCK_EX)
        save(tmp_path / "hand")
    assert before - set(tmp_path.iterdir()) == set(abandoned)


def test_a_save_holds_its_draft_until_the_folder_is_on_the_disk(tmp_path):
    if not shutil.which("strace") or save_by("strace", "-o", os.devnull, "true"):
        pytest.skip("needs strace")
    log, folder = tmp_path / "log", tmp_path.resolve()
    assert save_by("strace", "-yo", log, plain_probe(), "hand", "save", folder / "hand") == 0
    lines = (line for line in log.read_text().splitlines() if str(folder) in line)
    calls = [(found[1], found[2] == str(folder)) for line in lines if (found := re.match(TRACED, line))]
    assert calls[:4] == [("flock", False), ("fsync", False), ("rename", False), ("fsync", True)]


def test_a_save_keeps_permissions_and_symbolic_links(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    save(link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_links_that_lead_to_no_file_yet_are_followed(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "first").symlink_to("inner/second")
    (tmp_path / "inner" / "second").symlink_to("real")
    save(tmp_path / "first")
    assert (tmp_path / "first").is_symlink() and (tmp_path / "inner" / "real").read_bytes().startswith(MAGIC)


@pytest.mark.parametrize(("target", "cause"), [("link", "symbolic links"), ("no/folder", "No such file")])
def test_a_link_that_cannot_be_followed_stays(tmp_path, target, cause):
    (tmp_path / "link").symlink_to(target)
    (said,) = probe("hand", "save", tmp_path / "link", texts=[HAND])
    assert said.startswith("io-error") and cause in said
    assert os.readlink(tmp_path / "link") == target


@on_linux
def test_a_file_without_a_name_is_written_directly(tmp_path):
    with open(tmp_path / "gone", "w+b", buffering=0) as file:
        file.write(b"old" * 1000)
        os.unlink(file.name)
        save(f"/proc/{os.getpid()}/fd/{file.fileno()}")
    assert os.listdir(tmp_path) == []


@as_root
def test_a_save_keeps_the_owner_and_the_group(tmp_path):
    path = tmp_path / "hand"
    path.touch()
    os.chown(path, 1234, 5678)
    save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@as_root
@pytest.mark.parametrize(("groups", "expected"), [([5678], (5678, 0o672)), ([], (NOBODY, 0o622))])
def test_a_user_keeps_the_group_or_else_does_not_pass_on_its_rights(tmp_path, groups, expected):
    path = tmp_path / "hand"
    path.touch()
    os.chown(path, 1234, 5678)
    path.chmod(0o672), tmp_path.chmod(0o777)
    shutil.copy(plain_probe(), tmp_path / "probe")
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": groups}
    assert save_by("./probe", "hand", "save", "hand", cwd=tmp_path, **user) == 0
    assert (path.stat().st_gid, path.stat().st_mode & 0o777) == expected


@on_linux
def test_a_save_keeps_an_access_control_list(tmp_path):
    path, name = tmp_path / "hand", "system.posix_acl_access"
    # The owner and one more user may write, and the group may not.
    entries = [(0x01, 6, -1), (0x02, 6, 1234), (0x04, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    path.touch()
    try:
        os.setxattr(path, name, listed)
    except OSError:
        pytest.skip("needs access control lists")
    save(path)
    assert os.getxattr(path, name) == listed
