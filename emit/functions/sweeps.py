"""Maps and folds as loops over runs of slots, which the layout finds and spreads over the threads.

Each constructor has planes of its own, and what a dead slot holds is unspecified. So a case that is
harmless anywhere runs as one vector loop that never branches on a tag. Others run node by node.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cgen

from rew.emit.c.declarations import Routine, branch, loop, statements, switch, when
from rew.emit.c.literals import literal
from rew.emit.c.names import c_type
from rew.emit.functions.expressions import Printer
from rew.emit.functions.scope import Code, Scope
from rew.emit.functions.statements import Exits, Writer
from rew.emit.functions.tasks import record
from rew.emit.functions.unit import Unit
from rew.lang.types import BOOL, U8
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Procedure, Reduction, Root, Sweep, SweepCase

OPENMP_OPERATORS = {"add": "+", "mul": "*", "bit_and": "&", "bit_or": "|", "bit_xor": "^"}

_RUN_PARAMETERS = "const rew_tree *tree", "uint64_t first", "uint64_t count", "void *packed", "int thread"
_RUN_NAMES = {"tree", "first", "count", "packed", "thread", "t", "frame", "slot", "own", "failed", "wrote"}


def _combined(reduction: Reduction, left: str, right: str) -> str:
    scalar = reduction.identity.type
    return f"rew_{reduction.operator}_{(U8 if scalar == BOOL else scalar).name}({left}, {right})"


def _total_type(reduction: Reduction) -> str:
    """OpenMP adds up its vector lanes with C's own operators, which wrap only if they are unsigned."""
    scalar = reduction.identity.type
    if reduction.operator in ("add", "mul"):
        return f"uint{max(32, scalar.bits)}_t"
    return c_type(U8 if scalar == BOOL else scalar)


def sweep(procedure: Procedure, scope: Scope, end: Sweep, exits: Exits) -> Code:
    """The frame has two tallies: one for the first thread, and one that the others share under a lock.

    Once a node has `settled` an `||` or an `&&`, the remaining runs are skipped. After a fault only those
    that come later in memory are, so which fault is found does not depend on the threads.
    """
    unit, names = scope.unit, scope.unit.names
    # The procedures of one cycle have the same cases.
    if not end.cases or end.cases not in unit.sweeps:
        frame, run = (names.private(f"{procedure.version.routine}_{part}") for part in ("sweep", "run"))
        unit.helpers += _Run(unit, procedure, end, frame).definitions(run)
        unit.sweeps[end.cases] = frame, run
    frame, run = unit.sweeps[end.cases]
    name = scope.fresh("frame")
    given = [
        value
        for p in (*procedure.parameters, *end.captured)
        if not isinstance(p, Root)
        for value in scope.bound[p]
    ]
    starts = [f"{{{Printer(scope).value(r.start)}, {literal(r.identity)}}}" for r in end.reductions]
    first = None if all(case.dense for case in end.cases) else scope.fresh("first_fault")
    values = ", ".join(["cx", f"&{first}" if first else "NULL", "{false, false}", "false", *starts, *given])
    operands = f"cx, {scope.store(end.root)}, {', '.join(scope.bound[end.root])}, {run}, &{name}, true"
    code: Code = [
        *(statements(f"rew_first_fault {first}", f"{first}.at = SIZE_MAX") if first else ()),
        cgen.Assign(f"{frame} {name}", f"{{{values}}}"),
        cgen.Assign("rew_status status", f"{Printer(scope).planar(end.root).sweep(end.root)}({operands})"),
        cgen.Statement(f"cx->wrote |= {name}.wrote[0] | {name}.wrote[1]"),
        *([_if_failed(procedure, Writer(scope, exits), first)] if first else ()),
        scope.attempt("status"),
    ]
    totals = [
        _combined(r, f"{name}.total_{n}[0]", f"{name}.total_{n}[1]") for n, r in enumerate(end.reductions)
    ]
    return code + exits.finish(scope, totals)


def _if_failed(procedure: Procedure, writer: Writer, first: str) -> cgen.Generable:
    """A fold has changed nothing, so its probe can find the fault that the recursion would meet first."""
    scope, code = writer.scope, Code()
    for probe in traverse.items(procedure.body):
        if isinstance(probe, plan.Probe) and probe.call.results:
            code += statements("rew_probe_again(cx)", f"status = {writer.calling(probe.call)}")
            code.append(scope.forward("status == REW_STEP_LIMIT ? REW_OK : status"))
    return branch(f"REW_UNLIKELY({first}.at != SIZE_MAX)", code + scope.fault(f"rew_resume_fault(&{first})"))


@dataclass(frozen=True, slots=True)
class _Run:
    unit: Unit
    procedure: Procedure
    sweep: Sweep
    frame: str

    @property
    def totals(self) -> list[tuple[str, Reduction]]:
        return [(f"total_{n}", reduction) for n, reduction in enumerate(self.sweep.reductions)]

    def definitions(self, name: str) -> Code:
        scope = Scope(self.unit, span=self.procedure.span).leaving("failed", "done")
        scope.reserve(*_RUN_NAMES, *(total for total, _ in self.totals))
        scope.bound.bind(self.sweep.root, ("t", "slot"))
        members = ["const rew_call *cx", "rew_first_fault *failed", "bool wrote[2]", "bool settled"]
        members += (f"{c_type(reduction.identity.type)} {total}[2]" for total, reduction in self.totals)
        body: Code = [
            cgen.Assign(f"{self.frame} *frame", f"({self.frame} *)packed"),
            cgen.Assign("const rew_tree t[1]", "{*tree}"),
            cgen.Assign("rew_status failed", "REW_OK"),
            cgen.Statement("rew_call own, *cx = &own"),
            cgen.Statement("rew_call_branch(frame->cx, cx)"),
            *(
                cgen.Assign(f"{_total_type(r)} {total}", f"({_total_type(r)}){literal(r.identity)}")
                for total, r in self.totals
            ),
        ]
        for parameter in (*self.procedure.parameters, *self.sweep.captured):
            if not isinstance(parameter, Root):
                declared = scope.declare(parameter)
                members += declared
                body += (
                    cgen.Assign(d, f"frame->{n}")
                    for d, n in zip(declared, scope.bound[parameter], strict=True)
                )
        careful = [case for case in self.sweep.cases if not case.dense]
        decided = [f"{total} != {literal(r.identity)}" for total, r in self.totals if r.identity.type == BOOL]
        if decided:
            body.append(when("__atomic_load_n(&frame->settled, __ATOMIC_RELAXED)", "return true"))
        if careful:
            body.append(when("rew_failed_before(frame->failed, (size_t)first)", "return true"))
        for case in self.sweep.cases:
            if case.dense:
                with scope:
                    self.at_slot(scope, case)
                    body += self.dense(scope, case)
        if careful:
            body += self.careful(scope, careful)
        shared = [cgen.Line("REW_OMP(critical(rew_tally))"), cgen.Block(self.tally(1))]
        body.append(branch("thread == 0", self.tally(0), shared))
        if decided:
            settle = "__atomic_store_n(&frame->settled, true, __ATOMIC_RELAXED)"
            body.append(when(" || ".join(decided), settle, "return true"))
        if careful:
            keep = "rew_keep_fault(frame->failed, (size_t)first, rew_located(cx, failed))"
            body.append(when("REW_UNLIKELY(failed != REW_OK)", keep, "return true"))
        body.append(cgen.Statement("return false"))
        run = Routine("", "bool", name, _RUN_PARAMETERS, body, self.unit.origin(self.procedure.span))
        return [record(self.frame, members), run.definition("static")]

    def tally(self, index: int) -> Code:
        code = statements(f"frame->wrote[{index}] |= cx->wrote")
        for total, reduction in self.totals:
            kept = f"frame->{total}[{index}]"
            code.append(cgen.Assign(kept, _combined(reduction, kept, total)))
        return code

    def at_slot(self, scope: Scope, case: SweepCase) -> None:
        """Gives the case's own parameters their meaning."""
        given = iter([scope.bound[p] for p in self.procedure.parameters if not isinstance(p, Root)])
        for parameter in case.parameters:
            scope.bound.bind(parameter, ("t", "slot") if isinstance(parameter, Root) else next(given))
            if isinstance(parameter, Root):
                scope.slots.bind(plan.Place(parameter), "slot")

    def tag(self, scope: Scope) -> str:
        return f"{scope.tags(self.sweep.root)}[slot]"

    def each_slot(self, body: Code) -> cgen.Generable:
        return loop("uint64_t slot = first", "slot < first + count", "slot++", body)

    def dense(self, scope: Scope, case: SweepCase) -> Code:
        assert isinstance(case.block.end, plan.Return)
        printer, writer = Printer(scope), Writer(scope, Exits(lambda *_: []))
        body: Code = []
        after: Code = []
        for step in case.block.steps:
            if isinstance(step, plan.Rearrange):
                body += printer.planar(step.root).write(step.root, step.nodes[0], "slot", retag=False)
                after.append(cgen.Assign("cx->wrote", "true"))
            else:
                body += writer.step(step)
        clauses = ""
        for (total, reduction), value in zip(self.totals, case.block.end.values, strict=True):
            kind, part = _total_type(reduction), scope.fresh("part")
            live = f"{self.tag(scope)} == {self.sweep.root.store.tags[case.constructor]}"
            # Masking, unlike a conditional, is within reach of every vector unit.
            masked = f"({kind}){printer.operand(value)} & ({kind})(int8_t)-({live})"
            if reduction.identity.value:
                masked = f"({masked}) | (({kind}){literal(reduction.identity)} & ({kind})(int8_t)-!({live}))"
            body.append(cgen.Assign(f"{kind} {part}", f"({kind})({masked})"))
            sign = OPENMP_OPERATORS.get(reduction.operator)
            body.append(
                cgen.Statement(f"{total} {sign}= {part}")
                if sign
                else cgen.Assign(total, _combined(reduction, total, part))
            )
            clauses += f" reduction({sign or reduction.operator} : {total})"
        return [
            cgen.Line(f"REW_OMP(simd{clauses}) /* {case.constructor.name} */"),
            self.each_slot(body),
            *after,
        ]

    def careful(self, scope: Scope, cases: Sequence[SweepCase]) -> Code:
        def finish(_: Scope, values: Sequence[str]) -> Code:
            pairs = zip(self.totals, values, strict=True)
            sums = (
                cgen.Assign(total, _combined(reduction, total, value)) for (total, reduction), value in pairs
            )
            return [*sums, cgen.Statement("continue")]

        writer, tags = Writer(scope, Exits(finish)), self.sweep.root.store.tags
        arms = []
        for case in cases:
            with scope:
                self.at_slot(scope, case)
                head = f"case {tags[case.constructor]}: /* {case.constructor.name} */"
                arms.append(([head], writer.block(case.block)))
        return [self.each_slot(switch(self.tag(scope), arms)), cgen.Line("done:;")]
