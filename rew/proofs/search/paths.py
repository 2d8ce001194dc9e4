"""Finds a recursive path order. This is `ByPaths.change` for an unknown precedence and status."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from rew.proofs.check.orders import (
    MAX_MULTISET,
    MULTISET,
    Change,
    Field,
    matchings,
    number_change,
    possible_fields,
)
from rew.proofs.check.rules import Problem
from rew.proofs.search.smt import Script, every, some
from rew.proofs.symbolic.rules import Application, Rule, Symbol, Term
from rew.schedule.polynomial.certificates import Json
from rew.schedule.polynomial.search import Search


@dataclass(frozen=True, slots=True)
class _Unknowns:
    """Of one symbol. Each field has a formula for whether it counts, and a position."""

    height: str
    is_multiset: str
    fields: Mapping[Field, tuple[str, str]]


class Paths:
    def __init__(self, problem: Problem, limited: bool) -> None:
        self.script = Script()
        self._limited, self._compared = limited, set[Symbol]()
        bits = len(problem.symbols).bit_length()
        self._symbols = {s: self._unknowns(s, bits, problem.pairs is None) for s in problem.symbols}

    def _unknowns(self, symbol: Symbol, bits: int, is_monotone: bool) -> _Unknowns:
        script, possible = self.script, possible_fields(symbol, self._limited).values()
        is_multiset = script.unknown() if 1 < symbol.terms <= MAX_MULTISET else "false"
        fields = {}
        for field in possible:
            counts = "true" if is_monotone and not field.sign else script.unknown()
            script.require(f"(=> {is_multiset} {f'(not {counts})' if field.sign else counts})")
            fields[field] = counts, script.unknown(len(possible).bit_length())
        return _Unknowns(script.unknown(bits), is_multiset, fields)

    def change(self, rule: Rule) -> tuple[str, str]:
        """The formulas for that it does not rise, and for that it falls."""

        def kept(term: Application) -> Iterator[tuple[str, Term]]:
            fields = self._symbols[term.symbol].fields
            return ((fields[Field(i)][0], inner) for i, inner in enumerate(term.terms))

        @cache
        def compare(s: Term, t: Term) -> tuple[str, str]:
            if not isinstance(s, Application):
                return "true" if s == t else "false", "false"
            inside = some([every([counts, compare(inner, t)[0]]) for counts, inner in kept(s)])
            if not isinstance(t, Application):
                return (inside := self.script.named(inside)), inside
            above = every([f"(=> {counts} {compare(s, inner)[1]})" for counts, inner in kept(t)])
            higher = f"(bvugt {self._symbols[s.symbol].height} {self._symbols[t.symbol].height})"
            roots = by_fields(s, t) if s.symbol == t.symbol else (higher, higher)
            inside, above = self.script.named(inside), self.script.named(above)
            weak, strict = (self.script.named(some([inside, every([above, root])])) for root in roots)
            return weak, strict

        def by_fields(s: Application, t: Application) -> tuple[str, str]:
            self._compared.add(s.symbol)
            own = self._symbols[s.symbol]
            changes = {field: of_field(s, t, field) for field in own.fields}
            level = {field: f"(=> {counts} {changes[field][0]})" for field, (counts, _) in own.fields.items()}
            firsts = []
            for field, (counts, position) in own.fields.items():
                earlier = (
                    f"(=> (bvule {at} {position}) {level[other]})" for other, (_, at) in own.fields.items()
                )
                firsts.append(every([counts, changes[field][1], *earlier]))
            in_order = some([*firsts, every(level.values())]), some(firsts)
            if own.is_multiset == "false":
                return in_order
            ways = {matching: as_multisets(s, t, *matching) for matching in matchings(len(s.terms))}
            unordered = (
                some(ways.values()),
                some(f for (ours, _), f in ways.items() if len(ours) < len(s.terms)),
            )
            weak, strict = (
                f"(ite {own.is_multiset} {a} {b})" for a, b in zip(unordered, in_order, strict=True)
            )
            return weak, strict

        def of_field(s: Application, t: Application, field: Field) -> tuple[str, str]:
            if not field.sign:
                return compare(s.terms[field.index], t.terms[field.index])
            change = number_change(s, t, field, rule, Search())
            return str(change != Change.MAY_RISE).lower(), str(change == Change.FALLS).lower()

        def as_multisets(
            s: Application, t: Application, ours: tuple[int, ...], theirs: tuple[int, ...]
        ) -> str:
            greater = [term for i, term in enumerate(s.terms) if i not in ours]
            lesser = [term for j, term in enumerate(t.terms) if j not in theirs]
            matched = [compare(s.terms[i], t.terms[j])[0] for i, j in zip(ours, theirs, strict=True)]
            return every([*matched, *(some([compare(u, v)[1] for u in greater]) for v in lesser)])

        assert rule.right is not None
        return compare(rule.left, rule.right)

    def plain(self) -> str:
        """The formula for that each symbol goes by its subterms from left to right, and by nothing else."""
        parts = []
        for own in self._symbols.values():
            parts.append(f"(not {own.is_multiset})")
            parts += [
                f"(not {counts})" if field.sign else counts for field, (counts, _) in own.fields.items()
            ]
            positions = [at for field, (_, at) in own.fields.items() if not field.sign]
            parts += [f"(bvult {a} {b})" for a, b in pairwise(positions)]
        return every(parts)

    def order(self, model: Mapping[str, int]) -> Json:
        def status(symbol: Symbol, own: _Unknowns) -> Json:
            if model.get(own.is_multiset) and symbol in self._compared:
                return MULTISET
            names = {field: name for name, field in possible_fields(symbol, self._limited).items()}
            kept = [
                field for field, (counts, _) in own.fields.items() if counts == "true" or model.get(counts)
            ]
            if symbol not in self._compared:
                return [names[field] for field in kept if not field.sign]
            return [
                names[field] for field in sorted(kept, key=lambda field: model.get(own.fields[field][1], 0))
            ]

        precedence = sorted(self._symbols, key=lambda symbol: -model.get(self._symbols[symbol].height, 0))
        statuses = {symbol.name: status(symbol, own) for symbol, own in self._symbols.items()}
        return {"precedence": [symbol.name for symbol in precedence], "status": statuses}
