"""Which row of a user's node table is the root, and which rows it reaches."""

from __future__ import annotations

import warnings

import numpy as np

from rew.python.errors import WrongValue
from rew.python.trees.tables.columns import Columns
from rew.python.values.arrays import NDArray

_MOST_SHOWN = 5
_BLOCK = 4096  # Rows whose temporary arrays stay in the cache.


def root_of(table: Columns) -> int:
    """The one row that is no row's child.

    A forest or a pruned table has several. Its root is row 0, unless that row is blank or inside
    another tree.
    """
    rows, links = len(table.kinds), table.links
    is_child = np.zeros(rows + 2, bool)  # The ends take the links that name no row.
    for first in range(0, rows, _BLOCK):
        is_child.put(links[first : first + _BLOCK] + 1, True, mode="clip")
    roots = np.flatnonzero(~is_child[1:-1])
    if roots.any():
        roots = roots[_are_nodes(table, roots)]
    if not roots.any():
        # The runtime reports a cycle only if row 0 leads to it.
        if is_child[1] and not (links[reached(table, 0)] == 0).any():
            raise WrongValue("the table has no root: every row is a child, so there is a cycle")
        if not is_child[1] and not _parents_come_first(links):
            _refuse_cycles(table, 0)
        return 0
    parents = np.count_nonzero(links == 0)
    # Where several rows name a row 0 that has children, they are padding.
    is_inside = parents == 1 or (parents > 1 and not (links[0] >= 0).any())
    is_ruled_out = is_inside or not _are_nodes(table, np.arange(1))[0]
    if is_ruled_out and len(roots) == 1:
        _refuse_cycles(table, int(roots[0]))
        return int(roots[0])
    table.refuse(table.link_lacks, _are_nodes(table, np.arange(rows)))
    listed = ", ".join(map(str, roots[:_MOST_SHOWN])) + (", ..." if len(roots) > _MOST_SHOWN else "")
    if is_ruled_out:
        raise WrongValue(f"the table has {len(roots)} roots, in rows {listed}; choose one with root=")
    _refuse_strays(table, roots)
    if not ((links >= 0).any() and _parents_come_first(links)):
        warnings.warn(
            f"row 0 is taken as the root, but the table has roots in rows {listed}; choose one with root=",
            stacklevel=4,
        )
    return 0


def reached(table: Columns, root: int) -> NDArray:
    """A mask of the rows below `root`. This is slow, and is asked only when something is amiss."""
    links, pending = table.links.tolist(), [root]
    seen = [False] * len(links)
    while pending:
        if 0 <= (row := pending.pop()) < len(seen) and not seen[row]:
            seen[row] = True
            pending += links[row]
    return np.array(seen)


def _are_nodes(table: Columns, rows: NDArray) -> NDArray:
    """A row with neither a constructor nor children is blank."""
    kinds = table.kinds[rows]
    return (kinds >= 0) & (kinds < len(table.storage.members)) | (table.links[rows] >= 0).any(axis=1)


def _parents_come_first(links: NDArray) -> bool:
    """Such a table has no cycle. As an unsigned number, -1 comes after every row."""
    rows = np.arange(len(links), dtype=np.uint64)
    return all((column > rows).all() for column in links.view(np.uint64).T)


def _refuse_cycles(table: Columns, root: int) -> None:
    """The only root reaches every row but those that hang from a cycle. Each round climbs twice as far."""
    rows = len(table.kinds)
    above = np.full(rows + 2, root + 1)  # Shifted by one, as `is_child` is.
    for column in table.links.T:
        above.put(column + 1, np.arange(1, rows + 1), mode="clip")
    above[[0, -1]] = root + 1
    for _ in range(rows.bit_length() + 1):
        if (above == root + 1).all():
            return
        above = above[above]
    row = above[above != root + 1][0] - 1
    raise WrongValue(f"row {row} is its own descendant: the table has a cycle")


def _refuse_strays(table: Columns, roots: NDArray) -> None:
    """A child that its parent's constructor has no place for would be lost, as when the codes are swapped."""
    offered = table.offered_links
    strays = np.isin(offered, roots[roots > 0])
    if strays.any() and (strays := strays & reached(table, 0)[:, None]).any():
        row, child = np.argwhere(strays)[0]
        name = table.storage.members[table.kinds[row]].constructor.name
        raise WrongValue(
            f"row {row}: child {child} of `{name}` is {offered[row, child]}, but must be -1; "
            "root= ignores the rows that are left over"
        )
