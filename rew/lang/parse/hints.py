"""What the writer of a syntax error is likely to have meant, often by a habit from another language."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from rew.lang.parse.boundaries import RESERVED
from rew.lang.parse.lexer import Token

CLOSERS = {"(": ")", "[": "]", "{": "}"}

_HINTS = {
    "=": "equality is written `==`",
    "with": "clauses stand in braces: `match e { | pattern -> e }`",
    "and": "write `&&`",
    "or": "write `||`",
    "mod": "write `%`",
    "div": "write `/`",
    "xor": "write `!=`, or `bit_xor(a, b)`",
    "&": "write `&&`, or `bit_and(a, b)`",
    "^": "write `bit_xor(a, b)`",
    "#": "comments are `// to the end of the line` and `(* nested *)`",
    **dict.fromkeys("'“”„", "a string stands in straight double quotes, and one character in single ones"),
    "..": "a range stands only after `for i in`, and in a slice, `xs[a .. b]`",
    "for": "a comprehension stands in brackets, and has one `for`: `[e for x in xs if c]`",
    ";": "nothing ends a definition or a clause; remove the `;`",
}
# For Lustre's operators, which parse as calls if their operands stand in parentheses.
LUSTRE = {
    "pre": "`a -> pre b` is written `a fby b`",
    "current": "hold a slow `x` by `y = merge c { | true -> x | false -> (0 fby y) when !c };`",
    "not": "write `!x`",
}
# By the token before the one that was refused.
_AFTER = {
    "not": LUSTRE["not"],
    "rec": "`let` names values only; a function is a definition of its own, and may call itself",
}


def hint(tokens: Sequence[Token], index: int, token: Token, accepted: set[str]) -> str | None:
    """For the token that was refused at an index, where these terminals could have stood."""
    if token.kind == "invalid":
        return _HINTS.get(token.text)
    before = tokens[index - 1].text if index else ""
    after = tokens[index + 1].text if index + 1 < len(tokens) else ""
    return (
        _node_hint(tokens[:index], token, accepted)
        or _equation_hint(tokens, before, token, accepted)
        or _statement_hint(tokens[:index], token, accepted)
        or _function_hint(tokens, index, accepted)
        or _field_hint(tokens[:index], token, accepted)
        or _array_hint(before, token.text, accepted)
        or _other_hint(before, token, after, accepted)
    )


def unclosed(tokens: Sequence[Token]) -> Token | None:
    opened = []
    for token in tokens:
        if token.text in CLOSERS:
            opened.append(token)
        elif token.text in CLOSERS.values():
            opened.pop()
    return opened[-1] if opened else None


def _equation_hint(tokens: Sequence[Token], before: str, token: Token, accepted: set[str]) -> str | None:
    if (
        "RETURNS" in accepted
        or (before, accepted) == ("returns", {"LPAR"})
        or (before in ("node", "network") and len(tokens) == 1)
    ):
        return "the outputs have names: `(x : int) returns (y : int) { ... }`"
    if not {"SEMICOLON", "PLUS"} <= accepted or token.text == "=":
        return None
    if before == "pre" or token.text == "->":
        return LUSTRE["pre"]
    known = _AFTER.get(before) or _HINTS.get(token.text)
    return known if known and token.kind == "word" else "each equation or task ends with `;`"


def _node_hint(earlier: Sequence[Token], token: Token, accepted: set[str]) -> str | None:
    """For the habits of Lustre and its kin."""
    words, found = [each.text for each in earlier], token.text
    while words[:1] == ["@"]:
        words = words[2:]
    if words[:1] != ["node"] or len(words) < 2 or not words[1].isidentifier():
        return None
    if "{" not in words:
        if found == "<" and len(words) == 2:
            return "a node has no type variables; put it in a module, whose aliases `use ... with` replaces"
        if "LBRACE" in accepted:
            return "the equations stand in braces, and their variables need no declaration: `{ y = x; }`"
        if found == "when":
            return "inputs and outputs are present at every tick; sample the arguments of the call instead"
        return "commas stand between inputs, and between outputs" if found == ";" else None
    first = found if words[-1] in ("{", ";") else words[-1] if words[-2] in ("{", ";") else ""
    if words[-2] == "merge" and "LBRACE" in accepted:
        return "it reads `merge c { | true -> a | false -> b }`, where `c` is a variable"
    if "SEMICOLON" in accepted and (found == "every" or words[-1] == "reset" or "every" in words[-3:-2]):
        return "an instance is restarted by `restart other(x) every c`"
    if first == "assert":
        return 'a check is an equation: `_ = if c then true else fail "why";`'
    if first in ("var", "let"):
        return "an equation is `y = e;` or `y : int = e;`, and its variable needs no declaration"
    return _HINTS["#"] if words[-1] == found == "-" else None


def _statement_hint(earlier: Sequence[Token], token: Token, accepted: set[str]) -> str | None:
    if "TASK" in accepted and "NAME" not in accepted and token.kind == "word":
        return "only a task computes a value, as in `task out = ...;`"
    firsts = [first.text for end, first in pairwise(earlier) if end.text in (";", "{", "}")]
    if firsts[-1:] == ["stream"] and "COLON" in accepted and "PLUS" not in accepted:
        return "each stream has its type, as in `stream s : int, t : tree;`"
    return None


def _function_hint(tokens: Sequence[Token], index: int, accepted: set[str]) -> str | None:
    around = "".join(token.text for token in tokens[max(index - 3, 0) : index + 12])
    if re.search(r"\w<[\w,<>\[\]]+>\(", around) and "PLUS" in accepted:
        return "a call has no type arguments: they are inferred"
    if any(token.text in ("\\", "fun", "lambda") for token in tokens[max(index - 2, 0) : index]):
        return "a lambda reads `\\x -> e` or `\\(x, y) -> e`"
    return None


def _field_hint(earlier: Sequence[Token], token: Token, accepted: set[str]) -> str | None:
    opener = unclosed(earlier)
    inside = [each.text for each in earlier if opener and each.start >= opener.start]
    if token.text == "with" and "RBRACE" in accepted:
        return "fields are changed in braces of their own: `{ order with qty = 0 }`"
    if "WITH" in accepted and inside[:1] == ["{"] and "for" not in inside:
        return "fields are changed by `{ order with qty = 0 }`, and a value is made by its constructor"
    is_changing = inside[:1] == ["{"] and "with" in inside and "for" not in inside
    if token.text == ":" and "EQUAL" in accepted and ("PLUS" in accepted or is_changing):
        return "a field is given by `qty = 0`"
    if token.text == ";" and is_changing and "COMMA" in accepted:
        return "the fields have commas between them"
    if token.text == "=" and inside[-2:-1] in (["("], [","]) and "PLUS" in accepted:
        return "only a constructor's fields can be given by name, and equality is written `==`"
    if token.kind == "number" and token.text.startswith(".") and "DOT" in accepted:
        return "the items of a tuple are read by a pattern: `let (a, _) = pair in a`"
    return None


def _array_hint(before: str, found: str, accepted: set[str]) -> str | None:
    if {"WITH", "PLUS"} <= accepted and found != "=":
        return "a loop reads `for x in xs with acc = start { next }`"
    if {"SEMICOLON", "RSQB"} <= accepted:
        return "an array's type is `[int]`, `[int; 4]` or `[int; ..4]`"
    if {"RANGE", "RSQB", "PLUS"} <= accepted and found in (":", ","):
        return "a slice is `xs[a .. b]`, and an element of a row is `m[i][j]`"
    if (before, found) in (("[", ".."), ("..", "]")) and "LET" in accepted:
        return "both ends are written, as in `xs[0 .. len(xs)]`"
    if {"COMMA", "RSQB"} <= accepted and found == ";":
        return "the elements of an array have commas between them; to repeat one, write `[0 for _ in 0 .. n]`"
    if accepted == {"RSQB"} and before == ",":
        return "`.. rest` comes last in a pattern"
    if (before, found) == ("]", "=") and "PLUS" in accepted:
        return "`set(xs, i, v)` gives the changed array, and equality is written `==`"
    return None


def _other_hint(before: str, token: Token, after: str, accepted: set[str]) -> str | None:
    if before in _AFTER and token.kind != "symbol":
        return _AFTER[before]
    if ("/", "*") in ((before, token.text), (token.text, after)):
        return _HINTS["#"]
    if (before, token.text) == ("fail", "("):
        return 'the message stands without parentheses: `fail "unknown order"`'
    if (before, token.text) == ("<", ">"):
        return "write `!=`"
    if token.text == "," and {"AS", "EQUAL"} <= accepted:
        return "a tuple stands in parentheses: `let (a, b) = ...`"
    if token.kind == "constructor" and "NAME" in accepted:
        return "only constructors begin with a capital"
    if token.kind == "word" and "CONSTRUCTOR" in accepted and "NAME" not in accepted:
        return "constructors begin with a capital"
    if token.text == "_" and "LET" in accepted:
        return "`_` stands only in patterns; give the value a name there"
    if token.text in RESERVED | {"inf", "nan"} and "NAME" in accepted and "NUMBER" not in accepted:
        return f"`{token.text}` is reserved; choose another name"
    if token.text in ("==", "!=", "<", "<=", ">", ">=") and "AND" in accepted:
        return "comparisons do not chain; join them with `&&`"
    if before in ("<", ">") and token.text == before:
        return "shifts are written `shift_left(a, n)` and `shift_right(a, n)`"
    if token.text == "*" and "PLUS" not in accepted and "UNDERSCORE" not in accepted:
        return "several fields are written `Pair(int, int)`, and a tuple `(int, int)`"
    if token.kind != "symbol" and before[:1].isupper() and "LPAR" in accepted:
        return f"fields stand in parentheses: `{before}({token.text})`"
    if token.text == ":" and "WHEN" not in accepted and "AS" in accepted:
        return "a variable takes the type of its value; to choose a number's type, cast it: `u8(1)`"
    if "COLON" in accepted:
        return "every parameter and result has a type, as in `size (t : tree) : int = ...`"
    if "WHEN" in accepted and token.text in ("if", "||", "="):
        return "a clause reads `| pattern -> e` or `| pattern | pattern when guard -> e`"
    if "ELSE" in accepted and token.text in ("", "|", "}", ")", ","):
        return "every `if` has an `else`"
    return _HINTS.get(token.text) if "PLUS" in accepted else None
