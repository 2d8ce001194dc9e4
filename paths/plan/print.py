"""Plans as text, for golden files and for the verifier's messages. A broken plan prints too."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from rew.lang.program import Extern
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Argument, Block, Handle, Label, Parameter, Place, Plans, Procedure, Root, Var
from rew.paths.plan.traverse import Item
from rew.paths.stores import Path, Store


def printed(plans: Plans) -> str:
    entries = set(plans.entries.values())
    return "\n".join("entry " * (v in entries) + printed_procedure(p) for v, p in plans.procedures.items())


def printed_procedure(procedure: Procedure, marked: Item | None = None) -> str:
    printer = _Printer(marked)
    given, built = printer.declared(procedure.parameters), printer.declared(procedure.built)
    results = ", ".join(scalar.name for scalar in procedure.results)
    heading = f"{_version(procedure.version)}({given}){f' into ({built})' * bool(built)} -> ({results})"
    printer.nested(
        heading if procedure.kind == "function" else f"{procedure.kind} {heading}", procedure.body, 0
    )
    return "".join(f"{line}\n" for line in printer.lines)


def _version(version: plan.Version) -> str:
    """After the routine's name comes where each tree of the result is: in a tree argument, or elsewhere."""
    results = (
        str(result) if isinstance(result, int) else "built" if isinstance(result, Store) else "borrowed"
        for result in version.results
    )
    return version.routine + f"[{', '.join(results)}]" * bool(version.results)


def _path(path: Path) -> str:
    return "".join(f".{child}" for child in path)


@dataclass(slots=True)
class _Printer:
    marked: Item | None
    lines: list[str] = field(default_factory=list)
    names: dict[Parameter | Label, str] = field(default_factory=dict)
    taken: Counter[str] = field(default_factory=Counter)

    def name(self, thing: Parameter | Label) -> str:
        if thing not in self.names:
            stem = "join" if isinstance(thing, Label) else thing.name
            self.taken[stem] += 1
            self.names[thing] = stem if stem and self.taken[stem] == 1 else f"{stem}%{self.taken[stem]}"
        return self.names[thing]

    def declared(self, parameters: Iterable[Parameter]) -> str:
        return ", ".join(
            f"{self.name(p)}: {f'{p.kind} {p.store.name}' if isinstance(p, Root) else p.type}"
            for p in parameters
        )

    def values(self, values: Iterable[Argument]) -> str:
        return ", ".join(map(self.value, values))

    def value(self, value: Argument) -> str:
        match value:
            case Var() | Handle():
                return self.name(value)
            case Extern():
                return value.name
            case plan.Lit(type_):
                return str(bool(value.value)).lower() if type_.kind == "bool" else value.spelling
            case Place(root, path):
                return self.name(root) + _path(path)
            case plan.Child(parent, index):
                return f"{self.value(parent)}.[{self.value(index)}]"
            case plan.Tag(place):
                return f"tag({self.value(place)})"
            case plan.Load(place, plane):
                return f"{self.value(place)}->{plane.name}"
            case plan.Address(place, type_):
                return f"{'tree' if type_.kind == 'ptr' else 'position'}({self.value(place)})"
            case plan.Op(operator, type_, operands):
                return f"{type_.name if operator == 'cast' else operator}({self.values(operands)})"
            case plan.Select(condition, then, otherwise):
                return f"select({self.values([condition, then, otherwise])})"
            case plan.Length(array):
                return f"length({self.array(array)})"
            case plan.Element(array, index, offset):
                return f"{self.array(array)}[{self.value(index)}]{f'+{offset}' * bool(offset)}"
            case plan.Rank(array, key):
                return f"rank({self.array(array)}, {self.value(key)})"
            case plan.First(array):
                return f"first({self.array(array)})"
            case plan.Window(array):
                return self.array(array)
            case plan.IdleThreads():
                return "idle_threads"

    def array(self, array: plan.Elements) -> str:
        match array:
            case Handle():
                return self.name(array)
            case plan.Whole(place):
                return self.value(place)
            case plan.Static(_, rows):
                return f"[{'; '.join(map(self.values, rows))}]"
            case plan.Slice(whole, start, count):
                return f"{self.array(whole)}[{self.value(start)}, {self.value(count)} on]"
            case plan.Inner(whole, index, offset):
                return f"{self.array(whole)}[{self.value(index)}]+{offset}"

    def call(self, call: plan.Call) -> str:
        into = f" into ({self.values(call.built)})" * bool(call.built)
        return f"{_version(call.version)}({self.values(call.arguments)}){into}"

    def assigned(self, variables: tuple[Var, ...], text: str) -> str:
        return f"{self.declared(variables)} = {text}" if variables else text

    def line(self, text: str, depth: int) -> None:
        self.lines.append("  " * depth + text.rstrip())

    def nested(self, heading: str, block: Block, depth: int) -> None:
        self.line(f"{heading}:", depth)
        for item in (*block.steps, block.end):
            first = len(self.lines)
            self.item(item, depth + 1)
            if item is self.marked:
                self.lines[first] += "    <-- here"

    def item(self, item: Item, depth: int) -> None:
        def line(text: str, deeper: int = 0) -> None:
            self.line(text, depth + deeper)

        match item:
            case plan.ClauseStart(clauses, names):
                named = "".join(f", {name} is {self.name(variable)}" for variable, name in names)
                line(f"# line {clauses[-1].line}{named}")
            case plan.Let(variable, value):
                line(self.assigned((variable,), self.value(value)))
            case plan.Check(condition, fault):
                line(f"check {self.value(condition)} else {fault.kind}")
            case plan.Call():
                line(self.assigned(item.results, f"call {self.call(item)}"))
            case plan.CallExternal(callee, arguments, result):
                line(self.assigned((result,), f"external {self.value(callee)}({self.values(arguments)})"))
            case plan.Compare(left, right, equal):
                line(self.assigned((equal,), f"compare {self.values([left, right])}"))
            case plan.Rearrange(root):
                line(f"rearrange {self.name(root)}:")
                for change in self.changes(item):
                    line(change, 1)
            case plan.Open(root, beside, _, _, extent):
                near = f" beside {self.name(beside)}" if beside else ""
                bound = f" within {extent[0]} layers and {extent[1]} nodes" if extent else ""
                line(f"open {self.declared([root])}{near}{bound}")
            case plan.Unshare(place):
                line(f"unshare {self.value(place)}")
            case plan.Own(array) | plan.Sort(array) | plan.Empty(array) | plan.PushElements(array):
                verbs = {
                    plan.Own: "unshare",
                    plan.Sort: "sort",
                    plan.Empty: "empty",
                    plan.PushElements: "push items in",
                }
                line(f"{verbs[type(item)]} {self.array(array)}")
            case plan.Splice(array, at, removed, added):
                where = self.value(at) if at else "its end"
                counts = f"{self.value(removed)} out, {self.value(added)} in"
                line(f"splice {self.array(array)} at {where}: {counts}")
            case plan.Put(array, index, fields):
                line(
                    f"{self.array(array)}[{self.value(index)}] = {self.values(value for _, value in fields)}"
                )
            case plan.Fill(array, source, appends, moves):
                given = f"{'move' if moves else 'copy'} {self.array(source)}" if source else "nothing"
                line(f"{'extend' if appends else 'fill'} {self.array(array)}: {given}")
            case plan.Keep(array, index):
                line(f"keep only {self.array(array)}[{self.value(index)}]")
            case plan.Focus(root, array, index, link):
                line(f"{self.declared([root])} = {self.array(array)}[{self.value(index)}].{link}")
            case plan.Close(root):
                line(f"close {self.name(root)}")
            case plan.Borrow(root, tree, position):
                address, lenders = self.values([tree, position]), self.values(root.lenders)
                line(f"{self.declared([root])} = view ({address}) inside ({lenders})")
            case plan.ValueBlock(variables, block):
                self.nested(self.assigned(variables, "block"), block, depth)
            case plan.Fork(calls=calls) | plan.Schedule(calls=calls):
                line("fork:" if isinstance(item, plan.Fork) else "schedule:")
                for call in calls:
                    self.item(call, depth + 1)
            case plan.Prefetch(root, planes):
                line(f"prefetch below {self.name(root)}{''.join(f', {plane.name}' for plane in planes)}")
            case plan.FetchAhead(array, index, link, lines):
                line(f"fetch {lines} lines of {self.array(array)}[{self.value(index)}].{link}")
            case plan.Fetch(place, lines):
                line(f"fetch {lines} lines of {self.value(place)}")
            case plan.Push(place, kind):
                line(f"push item {kind} at {self.value(place)}")
            case plan.Count():
                line("count a step")
            case plan.Probe(call, root, finished):
                line(self.assigned((*call.results, finished), f"probe {self.name(root)}: {self.call(call)}"))
            case plan.Spend():
                line("spend fuel")
            case plan.If(condition, then, otherwise):
                self.nested(f"if {self.value(condition)}", then, depth)
                self.nested("else", otherwise, depth)
            case plan.Switch(subject, branches, default):
                line(f"switch {self.value(subject)}")
                for branch in branches:
                    self.nested(
                        f"case {', '.join(branch.names or map(str, branch.values))}", branch.block, depth
                    )
                self.nested("default", default, depth)
            case plan.JoinPoints(first, others):
                self.nested("first", first, depth)
                for label, block in others:
                    self.nested(self.name(label), block, depth)
            case plan.Jump(label):
                line(f"jump {self.name(label)}")
            case plan.Table(tests, start, resumed, exits):
                line(f"table from {start}{''.join(f', {self.name(label)} at {at}' for label, at in resumed)}")
                for state, test in enumerate(tests):
                    rows = "".join(f"{value} to {target}, " for value, target in test.cases)
                    line(f"state {state}: {self.value(test.subject)} {rows}else {test.default}")
                for state, block in enumerate(exits, len(tests)):
                    self.nested(f"state {state}", block, depth)
            case plan.Yield(values):
                line(f"yield {self.values(values)}")
            case plan.Return(values):
                line(f"return {self.values(values)}")
            case plan.Fail(fault):
                line(f"fail {fault.kind}")
            case plan.TailCall(call, saved):
                line(
                    f"tail call {self.call(call)}{'' if saved is None else f' saving ({self.values(saved)})'}"
                )
            case plan.LinearRecursion(down, up, saved, results, settled):
                self.nested("down", down, depth)
                given = f"({self.declared(saved)}) and results ({self.declared(results)})"
                self.nested(f"up, with {given}, unless {self.value(settled)}", up, depth)
            case plan.Worklist(start, cursor, blocks):
                line(f"worklist from {self.name(start)} with {self.name(cursor)}")
                for kind, block in enumerate(blocks):
                    self.nested(f"item {kind}", block, depth)
            case plan.NextItem(place, kind):
                line(f"next item {kind} at {self.value(place)}")
            case plan.Sweep(root, cases, reductions):
                folds = "".join(f", {r.operator} from {self.value(r.start)}" for r in reductions)
                line(f"sweep {self.name(root)}{folds}")
                for case in cases:
                    heading = f"{'dense ' * case.dense}case {case.constructor.name}"
                    self.nested(f"{heading}({', '.join(map(self.name, case.parameters))})", case.block, depth)

    def changes(self, rearrange: plan.Rearrange) -> Iterable[str]:
        def at(path: Path) -> str:
            return self.name(rearrange.root) + _path(path)

        yield from (f"move {at(move.source)} to {at(move.destination)}" for move in rearrange.moves)
        yield from (f"take {self.value(take.source)} to {at(take.destination)}" for take in rearrange.takes)
        yield from (f"copy {self.value(copy.source)} to {at(copy.destination)}" for copy in rearrange.copies)
        yield from (f"repeat {at(move.source)} at {at(move.destination)}" for move in rearrange.repeats)
        yield from (f"constant {term.constructor.name} at {at(path)}" for path, term in rearrange.constants)
        yield from (f"carry {at(move.source)} to {at(move.destination)}" for move in rearrange.carried)
        yield from (f"drop {at(path)}" for path in rearrange.dropped)
        yield from (f"release {at(path)}" for path in rearrange.released)
        for node in rearrange.nodes:
            if not node.unchanged:
                name = (
                    node.constructor.name
                    if node.constructor
                    else self.value(node.tag)
                    if node.tag
                    else "hole"
                )
                origin = "new" if node.origin is None else f"from {at(node.origin)}"
                fields = "".join(f", {plane.name} = {self.value(value)}" for plane, value in node.fields)
                yield f"{name} at {at(node.path)}, {origin}{fields}"
