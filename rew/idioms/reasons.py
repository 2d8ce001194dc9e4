"""What `--explain` says of a step that has the shape of no rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from textwrap import shorten

from rew.idioms import terms as t
from rew.idioms.rules.rule import Rule
from rew.idioms.terms import Step, Term, base, parts, type_of

_NEAR = 0.75  # The least likeness of a rule that is worth showing
_LONGEST = 200  # Characters of a form


def unmatched(step: Step, shown: str, spelled: Sequence[Step], rules: Sequence[Rule]) -> str:
    own = [token for each in spelled for token in _tokens(each)]

    def likeness(rule: Rule) -> float:
        theirs = [token for each in rule.idiom.pattern.steps for token in _tokens(each)]
        return SequenceMatcher(None, own, theirs, autojunk=False).ratio()

    nearest = max(rules, key=likeness)
    hint = f"; the nearest is `{nearest.name}`, `{nearest.idiom.shown}`" * (likeness(nearest) >= _NEAR)
    return f"{_cause(step)}no rule has the form `{shorten(shown, _LONGEST, placeholder=' ...')}`{hint}"


def _tokens(part: Step | Term) -> Iterator[str]:
    """Its operators and accesses in prefix order, with each sum written out."""
    match part:
        case t.Add(target, value):
            yield from _tokens(t.Store(target, t.Op("+", type_of(target), (target, value))))
        case t.Load(type_, t.Affine(strides)):
            yield from (type_.name, f"{sum(bool(t.monomials(stride)) for stride in strides)} subscripts")
        case t.Affine() | t.Fixed():
            yield type(part).__name__
        case _:
            yield part.name if isinstance(part, t.Op) else type(part).__name__
            for child in t.children(part):
                yield from _tokens(child)


def _cause(step: Step) -> str:
    for part in parts(step):
        match part:
            case t.Store(t.Load(_, address) as target, value):
                others = (p for p in parts(value) if isinstance(p, t.Load) and p != target)
                if any(base(load.address) == base(address) for load in others):
                    return "one round reads what another may write, and "
            case t.Op("convert", _, [operand]) if type_of(operand).is_real:
                return "it mixes precisions, and "
    return ""
