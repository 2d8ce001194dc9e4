"""Two things that let an array change where it is.

`push(keys, k)` of a bounded array has a type with more room, and so would be made elsewhere. If all that then
happens to it is to be stored in a narrower type, it is *fused*: made in that type, once its length is
checked.

`xs[i]` *takes* its element if nothing will read that element again, as in `set(xs, i, f(xs[i]))`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from rew.lang.program import Constant, LiteralPattern, Variable, Wildcard
from rew.lang.types import Array
from rew.paths.arrays.openings import with_openings
from rew.paths.core import ir as core
from rew.paths.core.ir import Atom, Block, Let, OnArray, Routine, Routines
from rew.paths.trees import erased, trees


def fuse_updates(routines: Routines) -> dict[str, Routine]:
    return _with_arrays(routines, _fused)


def take_elements(routines: Routines) -> dict[str, Routine]:
    return _with_arrays(routines, lambda body, lets: _Taking(lets).block(body, {})[0])


def _with_arrays(
    routines: Routines, change: Callable[[Block, Mapping[Variable, Let]], Block]
) -> dict[str, Routine]:
    def changed(routine: Routine) -> Routine:
        parts = core.within(*routine.body.lets, routine.body.end)
        lets = {part.variable: part for part in parts if isinstance(part, Let)}
        concerned = any(isinstance(let.operation, OnArray) for let in lets.values())
        return replace(routine, body=change(routine.body, lets)) if concerned else routine

    return {name: changed(routine) for name, routine in routines.items()}


def _fused(body: Block, lets: Mapping[Variable, Let]) -> Block:
    uses = Counter(atom for part in core.within(*body.lets, body.end) for atom in core.operands(part))
    changes: dict[Let, list[Let]] = {}
    for let in reversed([*lets.values()]):
        if let not in changes and (chain := _chain(let, lets, uses)):
            changes |= {each: [] for each in chain}
            changes[let] = _remade(chain[::-1], let.variable)

    def visit(block: Block) -> Block:
        listed = tuple(new for let in block.lets for new in changes.get(let, [let]))
        return core.with_blocks(Block(listed, block.end), visit)

    return visit(body) if changes else body


def _action(let: Let) -> OnArray:
    assert isinstance(let.operation, OnArray)
    return let.operation


def _chain(last: Let, lets: Mapping[Variable, Let], uses: Counter[Atom]) -> list[Let]:
    """A conversion to an inline type, and back from it the longest run of updates that would all fit
    there."""
    type_ = last.variable.type
    if not (isinstance(last.operation, OnArray) and last.operation.action == "convert"):
        return []
    assert isinstance(type_, Array)
    fitting = ("convert", "set", *(() if type_.fixed else ("push", "insert", "concat")))
    chain = [last]
    while type_.capacity is not None and isinstance(array := _action(chain[-1]).operands[0], Variable):
        let = lets.get(array)
        if not (let and isinstance(let.operation, OnArray) and uses[array] == 1):
            break
        if erased(array.type) == erased(type_) or let.operation.action not in fitting:
            break
        chain.append(let)
    return chain if chain[1:] else []


def _remade(chain: list[Let], result: Variable) -> list[Let]:
    array, span, made = _action(chain[0]).operands[0], _action(chain[-1]).span, list[Let]()
    if erased(array.type) != erased(result.type):
        made.append(Let(Variable(result.name, result.type), OnArray("convert", (array,), span)))
    for action in (each for each in map(_action, chain) if each.action != "convert"):
        operands = (made[-1].variable if made else array, *action.operands[1:])
        made.append(Let(Variable(result.name, result.type), replace(action, operands=operands)))
    return [*made, Let(result, core.Pack((made[-1].variable if made else array,)))]


# How each array is used from some point on: as each action and the identity of its index, or otherwise as
# None.
_Uses: TypeAlias = Mapping[Atom, frozenset[tuple[str, Hashable] | None]]


@dataclass(slots=True)
class _Taking:
    """It goes backwards."""

    lets: Mapping[Variable, Let]
    identities: dict[Atom, Hashable] = field(default_factory=dict)
    numbers: dict[Hashable, int] = field(default_factory=dict)

    def identity(self, index: Atom) -> Hashable:
        """What two indices share if they are surely equal. That of a constant is its value."""
        if isinstance(index, Constant):
            return index.value if isinstance(index.value, int) else repr(index.value)
        if index not in self.identities:
            match let.operation if isinstance(index, Variable) and (let := self.lets.get(index)) else None:
                case core.Check(same) | core.Pack((same,)):
                    found = self.identity(same)
                case core.Apply(operator, operands) if not trees(operands[0].type):
                    found = self.number(
                        operator, index.type, *((each.type, self.identity(each)) for each in operands)
                    )
                case OnArray("len", (array,)):
                    found = self.number("len", self.identity(array))
                case core.Branch(block) if not trees(index.type):
                    found = self.yielded(block)
                case _:
                    found = index
            self.identities[index] = found
        return self.identities[index]

    def number(self, *key: Hashable) -> Hashable:
        return "number", self.numbers.setdefault(key, len(self.numbers))

    def yielded(self, block: Block) -> Hashable:
        """The identity of what a block gives, if it only tests scalars against literals."""
        match block.end:
            case core.Yield(value):
                return self.identity(value)
            case core.Case(subject, arms) if all(_is_simple(arm) for arm in arms):
                tests = (
                    arm.pattern.value if isinstance(arm.pattern, LiteralPattern) else None for arm in arms
                )
                return self.number(self.identity(subject), *tests, *(self.yielded(arm.body) for arm in arms))
        return block

    def block(self, block: Block, later: _Uses, takes: bool = True) -> tuple[Block, _Uses]:
        end, uses = block.end, dict(later)
        if isinstance(end, core.Case):
            arms = []
            for arm in end.arms:
                body, own = self.block(arm.body, later, takes)
                guard, own = self.block(arm.guard, own, takes=False) if arm.guard else (None, own)
                arms.append(replace(arm, guard=guard, body=body))
                uses |= {
                    array: how | uses.get(array, how)
                    for array, how in own.items()
                    if how is not uses.get(array)
                }
            end = replace(end, arms=tuple(arms))
        _note(uses, core.operands(end), None)
        lets, replacing = [], set()
        for let in reversed(block.lets):
            match operation := let.operation:
                case core.Branch(inner):
                    inner, before = self.block(inner, uses, takes)
                    uses, operation = dict(before), replace(operation, block=inner)
                case OnArray("index" | "set" as action, (array, index, *rest)):
                    element = self.identity(index)
                    last = (
                        takes
                        and action == "index"
                        and all(_spares(use, element) for use in uses.get(array, ()))
                    )
                    operation = replace(operation, action="take" if last else action, element=element)
                    if takes and action == "set" and array not in uses:
                        replacing.add(let.variable)
                    _note(uses, [array], (action, element))
                    _note(uses, rest, None)
                case OnArray("len"):
                    pass
                case _:
                    _note(uses, core.operands(let), None)
            lets.append(let if operation is let.operation else Let(let.variable, operation))
        return Block(with_openings(lets[::-1], replacing, self.lets), end), uses


def _is_simple(arm: core.Arm) -> bool:
    return isinstance(arm.pattern, LiteralPattern | Wildcard) and not arm.guard


def _note(
    uses: dict[Atom, frozenset[tuple[str, Hashable] | None]],
    atoms: tuple[Atom, ...] | list[Atom],
    use: tuple[str, Hashable] | None,
) -> None:
    for atom in atoms:
        if isinstance(atom.type, Array):
            uses[atom] = uses.get(atom, frozenset()) | {use}


def _spares(use: tuple[str, Hashable] | None, element: Hashable) -> bool:
    """Whether a use of an array has no need of that element."""
    if use is None or use[0] == "set":
        return use == ("set", element)
    return isinstance(use[1], int) and isinstance(element, int) and use[1] != element
