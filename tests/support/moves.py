"""Random parallel moves and sparse trees, and what one means. A tree is a dict from paths to nodes."""

from rew.paths.moves import Move, ParallelMove


def _inner(paths):
    return sorted({path[:n] for path in paths for n in range(len(path))})


def moves_of(arity, *moves, dropped=()):
    """The parallel move of moves like "00>0", in which the pattern's own nodes are cleared."""
    pairs = [[tuple(map(int, side)) for side in move.split(">")] for move in moves]
    dropped = tuple(tuple(map(int, path)) for path in dropped)
    cleared = _inner([*(source for source, _ in pairs), *dropped])
    return ParallelMove(arity, tuple(Move(*pair) for pair in pairs), dropped, tuple(cleared))


ROTATION = moves_of(2, "00>0", "01>10", "1>11")


def _leaves(rng, arity, nodes):
    leaves = [()]
    for _ in range(nodes):
        node = leaves.pop(rng.randrange(len(leaves)))
        leaves += [(*node, child) for child in range(arity)]
    return leaves


def random_parallel_move(rng, arity, nodes=5):
    """The moves of a clause with random constructors on both sides, and any of its variables dropped."""
    while True:
        sources = _leaves(rng, arity, rng.randint(0, nodes))
        destinations = list(sources) if rng.random() < 0.25 else _leaves(rng, arity, rng.randint(0, nodes))
        most = min(len(sources), len(destinations), 9)
        count = most if rng.random() < 0.6 else rng.randint(1, most)
        pairs = list(zip(rng.sample(sources, count), rng.sample(destinations, count), strict=True))
        moves = tuple(Move(source, destination) for source, destination in pairs if source != destination)
        if moves:
            dropped = sorted(set(sources) - {source for source, _ in pairs})
            return ParallelMove(arity, moves, tuple(dropped), tuple(_inner(sources)))


def random_paths(rng, parallel, layers, most):
    """The nodes of a tree that holds the parallel move's pattern, of up to that many layers below it."""
    paths = set(parallel.cleared)
    density = rng.choice([1.0, 0.9, 1.5 / parallel.arity, 1.1 / parallel.arity])
    deepest = rng.choice([layers, rng.randint(0, layers), 3])
    pending = [move.source for move in parallel.moves] * 2 + list(parallel.dropped)
    while pending and len(paths) < most:
        path = pending.pop(rng.choice([0, -1]))
        if len(path) < deepest and path not in paths and rng.random() < density:
            paths.add(path)
            pending += [(*path, child) for child in range(parallel.arity)]
    return paths


def moved(parallel, tree):
    """The tree after the parallel move, by its definition."""
    destinations = {move.source: move.destination for move in parallel.moves}
    dropped, cleared = set(parallel.dropped), set(parallel.cleared)
    after = {}
    for path, node in tree.items():
        prefixes = [path[:n] for n in range(len(path) + 1)]
        if path not in cleared and dropped.isdisjoint(prefixes):
            source = next((prefix for prefix in prefixes if prefix in destinations), None)
            after[path if source is None else destinations[source] + path[len(source) :]] = node
    return after
