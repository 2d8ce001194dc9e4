"""Asks isl to order the instances of one orbit, checks its answer, and has it generate the loops.

isl sees only which statements repeat and how they conflict, never a path. Orbits of the same shape,
which most are, therefore share one call. Every statement is `S[j, k]`, with k = 0 unless it repeats.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, reduce

import islpy as isl

from rew.deps.conflicts import Conflict
from rew.schedule.loops import EXTENT, Expression, For, If, Loops, Operation, Run


class InvalidScheduleError(Exception):
    """For refined statements, a fault in the compiler or in isl, and never in the user's program."""


@dataclass(frozen=True, slots=True)
class Order:
    """`times` has each statement's date, affine in j and k; `loops` run one j in that order."""

    times: tuple[tuple[str, ...], ...]
    loops: Loops


@lru_cache(maxsize=1024)
def order(margins: tuple[int | None, ...], conflicts: tuple[Conflict, ...]) -> Order:
    """Statement i has the instances 0 <= k < n - `margins[i]`, or only k = 0 if that is None."""
    # Objects of two contexts would intersect to a silent empty set, so all are parsed in this one.
    context = isl.Context()
    context.set_schedule_outer_coincidence(1)
    context.set_schedule_whole_component(1)
    context.set_schedule_serialize_sccs(0)
    context.set_schedule_treat_coalescing(0)
    domain = isl.UnionSet(
        _instances("j >= 0", ["k = 0" if m is None else "k >= 0" for m in margins]), context
    )
    before = isl.UnionMap("{" + "; ".join(conflict.relation() for conflict in conflicts) + "}", context)
    constraints = isl.ScheduleConstraints.on_domain(domain)
    constraints = constraints.set_validity(before).set_coincidence(before).set_proximity(before)
    try:
        times = constraints.compute_schedule().get_map().intersect_domain(domain)
    except isl.Error as error:
        raise InvalidScheduleError(f"no schedule respects {before}") from error
    check(times, domain, before)

    # Bounds come only now, since they would distract the scheduler; without them a loop is `for (;1;)`.
    parameters = f"[layer, {EXTENT}] -> "
    bounds = ["k = 0" if margin is None else f"0 <= k < {EXTENT} - {margin}" for margin in margins]
    one_layer = isl.UnionSet(parameters + _instances("j = layer", bounds), context)
    build = isl.AstBuild.from_context(isl.Set(f"{parameters}{{ : layer >= 0 and {EXTENT} >= 1 }}", context))
    iterators = isl.IdList.alloc(context, 0)
    for depth in range(max(date.dim(isl.dim_type.out) for date in _maps(times))):
        iterators = iterators.add(isl.Id(("j", "i")[depth] if depth < 2 else f"i{depth}", context=context))
    loops = _loops(build.set_iterators(iterators).node_from_schedule_map(times.intersect_domain(one_layer)))
    dates = {_index(m.get_tuple_name(isl.dim_type.in_)): _date(m) for m in _maps(times)}
    return Order(tuple(dates[index] for index in range(len(margins))), loops)


def check(times: isl.UnionMap, domain: isl.UnionSet, before: isl.UnionMap) -> None:
    """Raises unless each reader runs strictly before its writer, and the outer loop is j and parallel.

    Being strict also catches a conflict of an instance with itself, which isl silently accepts.
    """
    if not (times.is_single_valued() and times.domain().is_equal(domain)):
        raise InvalidScheduleError(f"{times} does not give each instance one date")
    for date in _maps(times):
        outer = date.project_out(isl.dim_type.out, 1, date.dim(isl.dim_type.out) - 1)
        name = date.get_tuple_name(isl.dim_type.in_)
        if not outer.is_subset(isl.Map(f"{{ {name}[j, k] -> [j] }}", date.get_ctx())):
            raise InvalidScheduleError(f"the outer loop of {date} is not j")
    for pairs in _maps(before.apply_domain(times).apply_range(times)):
        forward = isl.Map.lex_lt(pairs.get_space().range())
        if not pairs.is_subset(forward.equate(isl.dim_type.in_, 0, isl.dim_type.out, 0)):
            raise InvalidScheduleError(f"{times} does not respect {before}")


def _instances(j: str, ks: list[str]) -> str:
    return "{" + "; ".join(f"S{index}[j, k] : {j} and {k}" for index, k in enumerate(ks)) + "}"


def _index(name: str | None) -> int:
    assert name is not None
    return int(name.removeprefix("S"))


def _maps(union: isl.UnionMap) -> list[isl.Map]:
    maps = union.get_map_list()
    return [maps.get_at(n) for n in range(maps.n_map())]


def _date(time: isl.Map) -> tuple[str, ...]:
    function = isl.PwMultiAff.from_map(time)
    parts = [function.get_pw_aff(n).get_pieces()[0][1] for n in range(time.dim(isl.dim_type.out))]
    return tuple(_affine(part) for part in parts)


def _affine(part: isl.Aff) -> str:
    j, k = (part.get_coefficient_val(isl.dim_type.in_, n).to_python() for n in range(2))
    terms = [(j, "j"), (k, "k"), (part.get_constant_val().to_python(), "")]
    text = "".join(
        f" {'-' if c < 0 else '+'} {abs(c) if abs(c) != 1 or not x else ''}{x}" for c, x in terms if c
    )
    return "-" + text[3:] if text.startswith(" -") else text[3:] or "0"


def _loops(node: isl.AstNode) -> Loops:
    match isl.ast_node_type(node.get_type()).name:
        case "block":
            children = node.block_get_children()
            return tuple(loop for n in range(children.n_ast_node()) for loop in _loops(children.get_at(n)))
        case "for_":
            variable = node.for_get_iterator().get_id().get_name()
            start, condition = _expression(node.for_get_init()), _expression(node.for_get_cond())
            step = node.for_get_inc().get_val().to_python()
            return (For(variable, start, condition, step, _loops(node.for_get_body())),)
        case "if_":
            otherwise = _loops(node.if_get_else_node()) if node.if_has_else_node() else ()
            return (If(_expression(node.if_get_cond()), _loops(node.if_get_then_node()), otherwise),)
        case _:
            call = node.user_get_expr()
            return (Run(_index(call.get_op_arg(0).get_id().get_name()), _expression(call.get_op_arg(2))),)


_OPERATORS = {
    "and_": "&&",
    "and_then": "&&",
    "or_": "||",
    "or_else": "||",
    "min": "min",
    "max": "max",
    "add": "+",
    "sub": "-",
    "mul": "*",
    "div": "/",
    "pdiv_q": "/",
    "fdiv_q": "floord",
    "pdiv_r": "%",
    "zdiv_r": "%",
    "eq": "==",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}


def _expression(expression: isl.AstExpr) -> Expression:
    match expression.get_type():
        case isl.ast_expr_type.int:
            return int(expression.get_val().to_python())
        case isl.ast_expr_type.id:
            return str(expression.get_id().get_name())
    kind = isl.ast_expr_op_type(expression.get_op_type()).name
    operands = [_expression(expression.get_op_arg(n)) for n in range(expression.get_op_n_arg())]
    if kind == "minus":
        return Operation("-", 0, operands[0])
    if kind not in _OPERATORS:
        raise InvalidScheduleError(f"the loops need {expression.to_C_str()}")
    return reduce(lambda left, right: Operation(_OPERATORS[kind], left, right), operands)
