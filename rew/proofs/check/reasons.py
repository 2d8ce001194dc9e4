"""An accepted proof, in words."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from rew.lang import program as ir
from rew.lang.source import Span
from rew.proofs.check.orders import ByPaths, ByPolynomials, Order
from rew.proofs.check.ranks import Rank
from rew.proofs.check.rules import MARK, Step
from rew.proofs.symbolic.contracts import Bound, spoken
from rew.proofs.symbolic.execution import place, quoted
from rew.proofs.symbolic.loops import Recurrence
from rew.proofs.symbolic.rules import Symbol
from rew.proofs.symbolic.states import Transition
from rew.proofs.symbolic.values import Names, features, is_size, is_whole, shown
from rew.schedule.polynomial.algebra import Polynomial, from_terms, variable


def listed(items: Iterable[str]) -> str:
    *first, last = dict.fromkeys(items)
    return f"{', '.join(first)} and {last}" if first else last


def places(spans: Iterable[Span]) -> str:
    """As in `map.rew:3, 4 and 9`."""
    lines = sorted({(span.source.name, span.line): span for span in spans}.items())
    before = [None, *(file for (file, _), _ in lines)]
    return listed(
        str(line) if file == last else place(span)
        for ((file, line), span), last in zip(lines, before, strict=False)
    )


def inequality(fact: Polynomial, is_tight: bool = False) -> str:
    """That it is not negative, or zero if it `is_tight`."""
    greater = from_terms({m: c for m, c in fact.terms.items() if m and c > 0})
    left, sign, right = (
        (greater, ">=", greater - fact) if greater else (fact.offset - fact, "<=", fact.offset)
    )
    return f"`{shown(left)} {'==' if is_tight else sign} {shown(right)}`"


def of_ranks(recurrence: Recurrence, ranks: Sequence[Rank | None]) -> Iterator[str]:
    if recurrence.span and not ranks:
        yield f"The loop at {place(recurrence.span)} cannot finish two rounds."
    for rank in ranks:
        if rank is None:
            outcome = ", and none leads back to itself" * (not any(ranks[ranks.index(None) :]))
            yield f"Each case is taken with just those that can follow it{outcome}."
            continue
        if recurrence.span:
            rounds = "some rounds" if ranks[1:] else "each round"
            where = f"in {rounds} of the loop at {place(recurrence.span)}"
        else:
            where = f"at {listed(quoted(t.span) for t in rank.falls) if ranks[1:] else 'each recursive call'}"
        cases = {t.source: _case(recurrence, t) for t in rank.cycle}
        elsewhere = ", and rises nowhere else" * (rank.falls != rank.cycle)
        if len(set(rank.polynomials.values())) > 1:
            yield f"A rank falls {where}{elsewhere}. It is {_pieces(rank, cases)}."
        else:
            own = dict.fromkeys(cases[t.source] for t in rank.falls)
            yield f"{_falls(rank)} {where}{', or'.join(own) if all(own) else ''}{elsewhere}."


def _pieces(rank: Rank, cases: Mapping[str, str]) -> str:
    """A rank that is not the same in all functions, or in all cases."""
    forms = {p - p.offset for p in rank.polynomials.values()}
    if any(cases.values()) and len(forms) == 1:
        return f"`{shown(*forms)}` plus a constant for each case"
    is_mutual = len(set(map(spoken, rank.polynomials))) > 1
    pieces = (
        f"`{shown(p)}`{f' in {spoken(source)}' * is_mutual}{cases[source]}"
        for source, p in rank.polynomials.items()
    )
    return "; ".join(pieces) if any(cases.values()) else listed(pieces)


def _case(recurrence: Recurrence, transition: Transition) -> str:
    """What sets it apart from the others. Of the lower limits of one form, only the greatest is said."""
    if transition.case is None:
        return ""
    scope = next(own for name, own in recurrence.scopes.items() if transition.source.startswith(f"{name} "))
    always = set.intersection(*(set(t.domain.nonnegative) for t in recurrence.transitions))
    facts = [p for p in transition.case.nonnegative if p not in always and p.variables <= scope.variables]
    strongest = {p - p.offset: p for p in sorted(facts, key=lambda p: -p.offset)}
    kept = [p for p in strongest.values() if p.degree and not _only_fits(p)]
    said = [inequality(p, is_tight=-p in kept) for i, p in enumerate(kept) if -p not in kept[:i]]
    return f" where {listed(said)}" if said else ""


def _only_fits(fact: Polynomial) -> bool:
    """Whether it only keeps a number from the end of a type of 16 bits or more."""
    return fact.offset > 2**15 - 16


def _falls(rank: Rank) -> str:
    (only,) = set(rank.polynomials.values())
    if rank.is_natural:
        return f"`{shown(only)}` falls"
    if all(c < 0 for c in only.terms.values()):
        return f"`{shown(-only)}` rises towards the end of its type"
    return f"`{shown(only)}` falls towards the end of its type"


def of_orders(steps: Sequence[Step]) -> Iterator[str]:
    has_pairs = False
    for i, step in enumerate(steps):
        if step.order is None:
            has_pairs = True
            yield (
                f"The {'other ' * bool(i)}rules go by their dependency pairs, where `{MARK}` marks the "
                f"node that is rewritten{'' if steps[i + 1 :] else '. No pair leads back to itself'}."
            )
        elif len(steps) == 1:
            yield f"Each rule makes the term less {_order(step.order)}."
        else:
            which = (
                f"{'Pairs' if has_pairs else 'Cases'} of the rules on {places(r.span for r in step.removed)}"
            )
            yield f"{which} fall{', and no others rise,' * (i + 1 < len(steps))} {_order(step.order)}."


def _order(order: Order) -> str:
    match order:
        case ByPolynomials(meanings):
            return f"by the values {listed(_meaning(symbol, p) for symbol, p in meanings.items())}"
        case ByPaths():
            statuses = "".join(
                f"; {status}" for symbol in order.precedence for status in _status(order, symbol)
            )
            return (
                f"in the path order with `{' > '.join(symbol.name for symbol in order.precedence)}`{statuses}"
            )
    return "in size"


def _meaning(symbol: Symbol, meaning: Polynomial) -> str:
    names = "xyz"[: symbol.terms] if symbol.terms <= 3 else [f"x{i + 1}" for i in range(symbol.terms)]
    value = meaning.substitute({str(i): variable(name) for i, name in enumerate(names)})
    return f"`{symbol.name}({', '.join(names)}) = {value}`" if names else f"`{symbol.name} = {value}`"


def _status(order: ByPaths, symbol: Symbol) -> Iterator[str]:
    fields = order.fields[symbol]
    if symbol in order.multisets:
        yield f"the subterms of `{symbol.name}` count in any order"
    elif [(field.index, field.sign) for field in fields] != [(i, 0) for i in range(symbol.terms)]:
        kinds = {0: "subterm {}", 1: "number {}", -1: "number {} negated"}
        names = ", then ".join(kinds[field.sign].format(field.index + 1) for field in fields)
        yield f"`{symbol.name}` goes by {names or 'no subterm'}"


def as_python(bound: Bound, function: ir.Function, visible: Collection[ir.Variable]) -> str | None:
    """It is None if the bound needs a parameter that is not `visible`.

    No coefficient is negative, so a part may be made greater. A size that it adds becomes that of the whole
    parameter, and one that it takes away is left out. The bound then holds for any more generous `size`.
    """
    names, hidden, unsigned = Names(), set[str](), set[str]()
    for parameter in function.parameters:
        own = features(names.value(parameter.type, parameter.name), parameter.type, "").values()
        variables = {name for feature in own for name in feature.variables}
        hidden |= set() if parameter in visible else variables
        unsigned |= variables if is_whole(parameter.type) and parameter.type.least == 0 else set()
    values = {}
    for i, part in enumerate(bound.parts):
        sizes = {name for name in part.variables if name.startswith("size(")}
        if part.variables & hidden or (sizes and part.degree > 1):
            return None
        grows = {m[0] for m, c in part.terms.items() if len(m) == 1 and c > 0 and part.degree == 1}
        part = part.substitute(dict.fromkeys(sizes - grows, 0))
        is_natural = part.offset >= 0 and all(
            n in grows and (is_size(n) or n in unsigned) for n in part.variables
        )
        part = part.substitute({name: variable(in_python(name, name in grows)) for name in part.variables})
        values[str(i)] = part if is_natural else variable(f"max({part}, 0)")
    return str(bound.polynomial.substitute(values))


def in_python(feature: str, may_grow: bool) -> str:
    found = re.fullmatch(r"(?:(size|len)\()?([^.\[)]*)([^)]*)\)?", shown(feature))
    assert found
    measure, parameter = found[1], identifier(found[2], "size", "len", "max")
    path = re.sub(r"(?<=\.)[^.\[]+", lambda field: identifier(field[0]), found[3])
    if not measure:
        return parameter + path
    return f"size({parameter})" if may_grow else f"{measure}({parameter}{path})"


def identifier(name: str, *taken: str) -> str:
    """No two names become the same. Python takes this prime for a letter."""
    is_taken = keyword.iskeyword(stem := name.rstrip("_")) or stem in taken
    return name.replace("'", "\N{MODIFIER LETTER PRIME}") + "_" * is_taken
