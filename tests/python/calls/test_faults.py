"""A fault says where it arose and why, in a spec and in the DSL."""

import pickle
from pathlib import Path

import pytest

import rew

LIMIT = 9
UNKNOWN = "no such code"


@rew.function
def vetted(code: int) -> int:
    assert code != 0
    assert code != 1, "one is reserved"
    if code == 2:
        raise KeyError(UNKNOWN)
    if code == 3:
        raise ValueError(f"{code:>4} is not under {LIMIT}" + "!")
    if code == 4:
        raise ValueError("code %d" % code)  # noqa: UP031
    return 60 // (code - 5)


@rew.function
def outer(code: int) -> int:
    return 1 + vetted(code)


def fault_of(call, *arguments):
    with pytest.raises(rew.Fault) as caught:
        call(*arguments)
    return caught.value


@pytest.mark.parametrize(
    ("code", "statement", "message"),
    [
        (0, "assert code != 0", "the input was refused"),
        (1, "assert code != 1", "one is reserved"),
        (2, "KeyError", "no such code"),
        (3, "is not under", "{code} is not under 9!"),
        (4, "code %d", "code %d"),
        (5, "60 //", "an integer was divided by zero"),
    ],
)
def test_the_dsl_names_the_python_line(code, statement, message):
    fault = fault_of(outer, code)
    lines = Path(__file__).read_text().splitlines()
    assert (fault.file, fault.function, fault.message) == (__file__, "vetted", message)
    assert statement in lines[fault.line - 1]


def test_a_spec_and_its_modules_go_by_their_own_names(tmp_path):
    (tmp_path / "prices.rew").write_text(
        '\nprice (id : int) : int = if id > 0 then id else fail "no price"\n'
    )
    (tmp_path / "shop.rew").write_text("use prices\n\n\nshare (id : int, n : int) : int = price(id) / n\n")
    share = rew.load(tmp_path / "shop.rew").share
    inner, own = fault_of(share.many, [1, 2, 0], 1), fault_of(share, 1, 0)
    assert (inner.file, inner.line, inner.function, inner.index) == ("prices.rew", 2, "price", 2)
    assert (own.file, own.line, own.function) == ("shop.rew", 4, "share")
    assert str(inner) == "bad-input: no price (at index 2), in `price` at prices.rew:2"
    assert str(pickle.loads(pickle.dumps(inner))) == str(inner)


def test_a_long_message_is_cut_between_characters():
    message = fault_of(rew.compile(f'f () : int = fail "{"é" * 500}"').f).message
    assert message == "é" * 158 + "..."


def test_a_fault_outside_any_definition_has_no_place(bfs):
    fault = fault_of(bfs.tree.parse, "Node(")
    assert (fault.file, fault.line, fault.function) == (None, None, None)
    assert fault.message.startswith("line 1, column 6")
