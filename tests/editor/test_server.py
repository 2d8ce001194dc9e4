"""The diagnostics of `rewc lsp`, and how it keeps up with an editor."""

import os
import runpy
import sys
from pathlib import Path

import pytest

from rew.cli import main
from support.command import ROOT, rewc
from support.editor import Editor, position

TREE = "type tree = Empty | Node(tree, int, tree)\n"
TWICE = f"{TREE}twice (t : tree) : tree = rewrite t {{ | Node(l, x, _) -> Node(l, x, l) }}\n"


def test_it_says_what_check_says(editor, tmp_path, capsys):
    spec = tmp_path / "twice.rew"
    for text, count in (TWICE, 2), (TWICE.replace("twice", "@inplace twice"), 2), (TWICE + "x : int = y", 2):
        spec.write_text(text)
        editor.write(spec.as_uri(), text)
        main(["check", str(spec)])
        said = capsys.readouterr().err
        for each in editor.diagnostics(spec.as_uri(), count):
            start, severity = each["range"]["start"], ("error", "warning", "note")[each["severity"] - 1]
            message = each["message"].partition("\n")[0]
            assert f"{spec}:{start['line'] + 1}:{start['character'] + 1}: {severity}: {message}\n" in said


def test_a_hint_and_the_other_places_come_along(editor):
    editor.write(uri := "untitled:hints", text := "size : int = 1\nsize : int = siez")
    twice, unknown = editor.diagnostics(uri)
    assert twice["relatedInformation"][0]["location"]["uri"] == uri
    assert unknown["message"] == "unknown name `siez`\nhint: did you mean `size`?"
    assert unknown["range"] == {"start": position(text, "^siez"), "end": position(text, "siez^")}
    editor.close(uri)
    assert editor.diagnostics(uri) == []


def test_total_is_proved(editor):
    editor.write(uri := "untitled:total", "@total f (x : int) : int = f(x)")
    assert "is `@total`, but it loops" in editor.diagnostics(uri, 1)[0]["message"]


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_columns_are_counted_in_utf_16(editor, start, line_end):
    lines = ["(* 😀 *) f (x : int) : int = x", "(* \f \u2028 *)", 'g : (str, int) = ("😀😀é", f(nothing))']
    editor.write(uri := "untitled:columns", text := start + line_end.join(lines))
    assert editor.diagnostics(uri)[0]["range"]["start"] == position(text, "^nothing")
    assert editor.hover(uri, "= ^x") == "x : int"
    assert editor.definition(uri, '", ^f(')["range"]["start"] == position(text, "^f (x")


def test_columns_are_counted_as_the_client_prefers():
    with Editor(capabilities={"general": {"positionEncodings": ["utf-8"]}}) as editor:
        assert editor.initialized["capabilities"]["positionEncoding"] == "utf-8"
        editor.write(uri := "untitled:bytes", text := '\ufeffg : (str, int) = ("😀é", nothing)')
        assert editor.diagnostics(uri)[0]["range"]["start"]["character"] == text.encode().index(b"nothing")


def test_a_used_module_is_read_from_its_buffer_while_that_is_open(editor, tmp_path):
    folder = tmp_path / os.fsdecode(b"a b#%41;\xc3\xa9\xff")
    folder.mkdir()
    (folder / "sizes.rew").write_text("size : int = 1\n", encoding="utf-16")
    spec, module = (folder / "spec.rew").as_uri(), (folder / "sizes.rew").as_uri().replace("sizes", "%73izes")
    editor.write(spec, text := "use sizes\nf : int = size")
    assert editor.diagnostics(spec) == []
    assert editor.definition(spec, "= ^size")["uri"] == (folder / "sizes.rew").as_uri()

    editor.write(module, "\nsize : int = true")
    (error,) = editor.diagnostics(spec, 1)
    assert error["message"] == "in sizes.rew, line 2: expected `int`, found `bool`"
    assert error["range"]["start"] == position(text, "use ^sizes")
    assert error["relatedInformation"][0]["location"]["uri"] == module
    assert editor.definition(spec, "= ^size")["uri"] == module

    editor.close(module)
    editor.diagnostics(spec, 0)


def test_a_module_that_appears_is_noticed(editor, tmp_path):
    assert editor.await_message(lambda message: message.get("method") == "client/registerCapability")
    editor.write(spec := (tmp_path / "spec.rew").as_uri(), "use saved\nuse unsaved")
    editor.diagnostics(spec, 2)
    editor.write((tmp_path / "unsaved.rew").as_uri(), "")
    editor.diagnostics(spec, 1)
    (tmp_path / "saved.rew").touch()
    editor.notify(
        "workspace/didChangeWatchedFiles", changes=[{"uri": (tmp_path / "saved.rew").as_uri(), "type": 1}]
    )
    editor.diagnostics(spec, 0)


def test_hover_does_not_wait_for_a_slow_pass_and_stale_results_are_dropped(editor):
    state_machine = runpy.run_path(ROOT / "benchmarks/shapes.py")["state_machine"]
    editor.write(uri := "untitled:large", state_machine(1_000))
    assert editor.hover(uri, "Fork(^seen") == "seen : tree"
    for digits in range(1, 9):
        editor.write(uri, f"f : u8 = {'1' * digits}")
    assert "`11111111` does not fit" in editor.diagnostics(uri)[0]["message"]
    editor.write(uri, "f : u16 = 1")
    assert editor.diagnostics(uri) == []
    assert editor.hover(uri, "= ^1") == "u16"


@pytest.mark.parametrize(
    "uri", ["file:///no/such/folder/a.rew", "file:///a%00b", "git://host/a.rew?1", "file:///"]
)
def test_odd_uris_and_positions(editor, uri):
    editor.write(uri, "f : int = 1")
    assert editor.diagnostics(uri) == []
    for line, character in (0, 99), (1, 0), (99, 0):
        place = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
        assert editor.request("textDocument/definition", **place) is None


def test_what_is_not_text(editor):
    editor.write(uri := "untitled:binary", "f : int = \0")
    assert "NUL" in editor.diagnostics(uri)[0]["message"]
    assert editor.hover(uri, "^f") is None
    editor.write(uri, 'f : str = "\ud800"')
    assert "surrogate" in editor.diagnostics(uri)[0]["message"]


def test_it_takes_the_flags_of_check_and_runs_no_python_of_the_user(tmp_path):
    script = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for name in "random", "signal", "rew", "lark", "spec":
        (tmp_path / f"{name}.py").write_text(script)
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/trees.rew").write_text(TREE)
    installed = [Path(sys.executable).with_name("rewc")]
    with Editor("-I", "modules", "--layout", "counted", cwd=tmp_path, command=installed) as editor:
        editor.write(python := (tmp_path / "spec.py").as_uri(), script)
        editor.write(uri := "untitled:1", TWICE.replace(TREE, "use trees\n").replace("}", "| _ -> t }"))
        assert editor.diagnostics(uri) == []
        assert editor.definition(uri, "^Node")["uri"] == (tmp_path / "modules/trees.rew").as_uri()
        assert editor.hover(python, "^open") is None
    assert not (tmp_path / "ran").exists()


def test_without_its_extra_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygls", None)
    assert main(["lsp"]) == 1
    assert "pip install -e '.[editor]'" in capsys.readouterr().err


def test_it_ends_with_its_input():
    assert rewc("lsp").returncode == 1
