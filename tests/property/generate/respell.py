"""Other ways to write a checked program that must not change what it costs."""

from collections import Counter
from dataclasses import fields, replace

from property.trials import nodes_of
from rew.compiler import lowering
from rew.lang import program as ir
from rew.lang.limits import with_deep_stack
from rew.lang.types import Arrow
from rew.paths.costs import scratch_copies
from rew.paths.plan import traverse
from rew.paths.stores import stores_of

OPERANDS = {
    ir.Construct: "fields",
    ir.Tuple: "items",
    ir.Primitive: "operands",
    ir.Call: "arguments",
    ir.ArrayOf: "items",
}


def costs(program, names):
    """For each function: the reasons for its copies, those of its callees included, and if it is in place."""
    lowered = with_deep_stack(lowering, program, stores_of(program))
    found = {}
    for name in names:
        reached = traverse.reached(lowered.plans.procedures, [lowered.plans.entries[name]])
        copies = Counter(copied.why.name for each in reached for copied in lowered.copies[each.version])
        found[name] = copies, not any(map(scratch_copies, reached))
    return found


def _rewritten(program, change):
    """Applies `change` to each expression that is not a whole body, innermost first."""

    def visit(node, whole=False):
        if isinstance(node, tuple):
            return tuple(map(visit, node))
        if not isinstance(node, ir.Expression | ir.Clause | ir.Each):
            return node
        node = replace(node, **{field.name: visit(getattr(node, field.name)) for field in fields(node)})
        storable = isinstance(node, ir.Expression) and not isinstance(node.type, Arrow)
        return change(node) if storable and not whole else node

    return {name: replace(f, body=visit(f.body, whole=True)) for name, f in program.functions.items()}


def naming(program, rng):
    """`f(a, b)` becomes `let x = a in let y = b in f(x, y)`, and `e` becomes `let x = e in x`."""

    def let(value, inside):
        variable = ir.Variable("named", value.type)
        body = inside(ir.Use(value.type, value.span, variable))
        pattern = ir.Binding(value.type, value.span, variable, ir.Wildcard(value.type, value.span))
        return ir.Match(body.type, value.span, value, (ir.Clause(pattern, None, body, value.span),))

    def operands(node, done, rest):
        if not rest:
            return replace(node, **{OPERANDS[type(node)]: done})
        return let(rest[0], lambda name: operands(node, (*done, name), rest[1:]))

    def change(node):
        if rng.random() < 0.7:
            return node
        if type(node) in OPERANDS:
            return operands(node, (), getattr(node, OPERANDS[type(node)]))
        return let(node, lambda name: name)

    return replace(program, functions=_rewritten(program, change)), list(program.functions)


def extracting(program, rng):
    """A subexpression becomes a helper of its free variables, also where it calls the function around it."""
    helpers = {}

    def change(node):
        inside = list(nodes_of(node))
        if (
            rng.random() < 0.93
            or len(inside) > 40
            or any(getattr(n, "function", "") in helpers for n in inside)
        ):
            return node
        used = [n.variable if isinstance(n, ir.Use) else getattr(n, "callee", None) for n in inside]
        bound = {n.variable for n in inside if isinstance(n, ir.Binding)}
        free = tuple(dict.fromkeys(v for v in used if isinstance(v, ir.Variable) and v not in bound))
        name = f"extracted{len(helpers)}"
        helpers[name] = ir.Function(name, free, node.type, node, None, False, False, "", node.span)
        return ir.Call(node.type, node.span, name, tuple(ir.Use(v.type, node.span, v) for v in free))

    return replace(program, functions=_rewritten(program, change), helpers=helpers), list(program.functions)


def matching(program, rng):
    """Some definitions say `match` for `rewrite`. That changes them for callers outside, and for no
    others."""
    changed = {
        name: replace(f, target=None)
        for name, f in program.functions.items()
        if f.target and isinstance(f.body, ir.Match) and rng.random() < 0.5
    }
    others = [name for name in program.functions if name not in changed]
    return replace(program, functions={**program.functions, **changed}), others


RESPELLINGS = {"naming": naming, "extracting": extracting, "matching": matching}
