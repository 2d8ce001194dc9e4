"""Which variants are trees, and whether each type is within the limits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from rew.lang import limits
from rew.lang.check.types.generics import Origin, blaming
from rew.lang.check.types.storage import excess, excess_of
from rew.lang.check.unify import INVALID
from rew.lang.diagnostics import Diagnostic
from rew.lang.flatten import cells, field_types, mentioned, untupled, within
from rew.lang.records import link_count, record
from rew.lang.source import Span
from rew.lang.spelling import spelled
from rew.lang.types import Array, Constructor, Scalar, Type, Variant, is_plain


class Measures:
    """`recursive` has the variants that are recursive or hold one that is.

    Once a type has been reported as `oversized`, none is safe to lay out.
    """

    def __init__(self, report: list[Diagnostic]) -> None:
        self.recursive: set[Variant] = set()
        self.oversized = False
        self._report = report
        self._widths: dict[Variant, int] = {}

    def width(self, type_: Type) -> int:
        """How many scalars, tags and trees a value flattens to. An array counts with one element."""
        return sum(self._widths.get(leaf, 1) if isinstance(leaf, Variant) else 1 for leaf in within(type_))

    def find_trees(self, new: Mapping[Variant, Origin | None]) -> None:
        """A variant is plain if all that it holds are. What a topological sort never reaches is recursive."""
        sorter: TopologicalSorter[Variant] = TopologicalSorter()
        for variant in new:
            variant.is_tree = True
            sorter.add(variant, *(held for held in mentioned(variant) if held in new))
        self.recursive.update(new)
        with suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            for variant in ready:
                if self.recursive.isdisjoint(mentioned(variant)):
                    self.recursive.remove(variant)
                variant.is_tree = not all(map(is_plain, field_types(variant)))
                if variant.is_tree:
                    continue
                if (width := 1 + sum(map(self.width, field_types(variant)))) > limits.SCALARS:
                    with blaming(new[variant], self._report):
                        self.too_wide(f"plain type `{variant}`", variant.span)
                else:
                    self._widths[variant] = width
            sorter.done(*ready)

    def array(self, array: Array, span: Span) -> Type:
        if not self.oversized and (too_much := excess_of(array)):
            hint = f"`{spelled(array.vector, span)}` has no limit"
            return self._invalid(f"`{spelled(array, span)}` has {too_much}", span, hint)
        return array

    def fit(self, variant: Variant) -> Iterator[Array]:
        """Takes the bounds from fields, the last first, until each constructor is within the limits. Gives
        those arrays as they were. A module's author cannot know how large its user's types are."""
        fitted = []
        for constructor in variant.constructors:
            fields = list(constructor.fields)
            for n, field in reversed(list(enumerate(fields))):
                array = field.type
                is_bounded = isinstance(array, Array) and array.capacity and not array.fixed
                if is_bounded and not self.oversized and _excess([each.type for each in fields]):
                    assert isinstance(array, Array)
                    fields[n] = replace(field, type=array.vector)
                    yield array
            fitted.append(replace(constructor, fields=tuple(fields)))
        variant.constructors = tuple(fitted)

    def constructor(self, constructor: Constructor) -> None:
        name, types = constructor.name, [field.type for field in constructor.fields]
        arity = sum(isinstance(part, Variant) and part.is_tree for part in untupled(*types))
        if arity > limits.ARITY:
            self._invalid(f"`{name}` has {excess(0, arity)}", constructor.span, "keep the children in a list")
        elif constructor.variant.is_tree and sum(map(self.width, types)) - arity > limits.SCALARS:
            self.too_wide(f"`{name}`", constructor.span)
        elif too_much := self._excess_in_arrays(types):
            hint = "the elements of an array without a bound lie outside the node, as one subtree"
            self._invalid(f"`{name}` has {too_much}", constructor.span, hint)

    def too_wide(self, what: str, span: Span) -> Scalar:
        self.oversized = True
        return self._invalid(f"{what} holds more scalars than the limit of {limits.SCALARS:,}", span)

    def _excess_in_arrays(self, fields: Sequence[Type]) -> str | None:
        """What is too large in a constructor, unless one of its arrays is so alone."""
        arrays = [part for part in within(*fields) if isinstance(part, Array)]
        if self.oversized or any(map(excess_of, arrays)):
            return None
        return _excess(fields)

    def _invalid(self, message: str, span: Span, hint: str | None = None) -> Scalar:
        self._report.append(Diagnostic(message, span, hint))
        return INVALID


def _excess(fields: Sequence[Type]) -> str | None:
    return excess(
        sum(record(cell).size for field in fields for cell in cells(field)), sum(map(link_count, fields))
    )


def infinite(variants: Sequence[Variant]) -> list[Variant]:
    """Those that have no finite value. They hold no variant but each other."""
    needs = {c: set(_needed(c)) for variant in variants for c in variant.constructors}
    users: dict[Variant, list[Constructor]] = {variant: [] for variant in variants}
    for constructor, needed in needs.items():
        for variant in needed:
            users[variant].append(constructor)
    buildable = [constructor for constructor, needed in needs.items() if not needed]
    while buildable:
        variant = buildable.pop().variant
        for constructor in users.pop(variant, ()):
            needs[constructor].remove(variant)
            if not needs[constructor]:
                buildable.append(constructor)
    return list(users)


def _needed(constructor: Constructor) -> Iterator[Variant]:
    """The variants that every value of a constructor holds. An array that is not fixed may be empty."""
    pending = untupled(*(field.type for field in constructor.fields))
    while pending:
        if isinstance(part := pending.pop(), Variant):
            yield part
        elif isinstance(part, Array) and part.fixed:
            pending += untupled(part.element)
