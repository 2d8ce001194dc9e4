"""Linear programs with exact answers: HiGHS finds a vertex in floating point, which is then made rational."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import highspy
from flint import fmpq, fmpq_mat

MAX_ITERATIONS = 20_000
MAX_ELIMINATED = 400


@dataclass(frozen=True, slots=True)
class Column:
    """An unknown that is not negative, with its coefficient in each equation."""

    entries: Mapping[Hashable, Fraction]
    cost: float = 0


def minimise(columns: Sequence[Column], sums: Mapping[Hashable, Fraction]) -> dict[int, Fraction] | None:
    """The weights that are not zero in a cheap combination of the columns that is exactly `sums`."""
    if (vertex := _vertex(columns, sums)) is None:
        return None
    rounded = {i: Fraction(value).limit_denominator(10_000) for i, value in vertex.items()}
    if _solves(rounded, columns, sums):
        return {i: weight for i, weight in rounded.items() if weight}
    if len(vertex) <= MAX_ELIMINATED and _solves(
        exact := _eliminate(list(vertex), columns, sums), columns, sums
    ):
        return {i: weight for i, weight in exact.items() if weight}
    return None


def _vertex(columns: Sequence[Column], sums: Mapping[Hashable, Fraction]) -> dict[int, float] | None:
    rows = {row: i for i, row in enumerate(sums)}
    starts, indices, values = [0], [], []
    for column in columns:
        for row, entry in column.entries.items():
            indices.append(rows.setdefault(row, len(rows)))
            values.append(_approximate(entry))
        starts.append(len(indices))
    program = highspy.HighsLp()
    program.num_col_, program.num_row_ = len(columns), len(rows)
    program.col_cost_ = [column.cost for column in columns]
    program.col_lower_, program.col_upper_ = [0] * len(columns), [highspy.kHighsInf] * len(columns)
    program.row_lower_ = program.row_upper_ = [_approximate(sums.get(row, 0)) for row in rows]
    program.a_matrix_.start_, program.a_matrix_.index_, program.a_matrix_.value_ = starts, indices, values
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("solver", "simplex")
    solver.setOptionValue("parallel", "off")
    solver.setOptionValue("simplex_iteration_limit", MAX_ITERATIONS)
    if solver.passModel(program) == highspy.HighsStatus.kError:
        return None
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    return {i: value for i, value in enumerate(solver.getSolution().col_value) if value > 1e-11}


def _approximate(value: Fraction | int) -> float:
    above, below = value.as_integer_ratio()
    return above / below if above.bit_length() < 1000 else highspy.kHighsInf


def _solves(
    weights: Mapping[int, Fraction], columns: Sequence[Column], sums: Mapping[Hashable, Fraction]
) -> bool:
    left = dict(sums)
    for i, weight in weights.items():
        for row, entry in columns[i].entries.items():
            left[row] = left.get(row, 0) - weight * entry
    return not any(left.values()) and all(weight >= 0 for weight in weights.values())


def _eliminate(
    used: list[int], columns: Sequence[Column], sums: Mapping[Hashable, Fraction]
) -> dict[int, Fraction]:
    """The columns of a vertex are independent, so the equations alone decide their weights."""
    sides = [*(columns[i].entries for i in used), sums]
    rows = {row: i for i, row in enumerate(dict.fromkeys(row for side in sides for row in side))}
    matrix = fmpq_mat(len(rows), len(sides))
    for j, side in enumerate(sides):
        for row, entry in side.items():
            matrix[rows[row], j] = fmpq(entry.numerator, entry.denominator)
    reduced, rank = matrix.rref()
    weights = {}
    for *entries, weight in reduced.tolist()[:rank]:
        if pivot := next(((i,) for i, entry in zip(used, entries, strict=True) if entry), None):
            weights[pivot[0]] = Fraction(int(weight.p), int(weight.q))
    return weights
