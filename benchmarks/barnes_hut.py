"""The octree of examples/barnes_hut against the same algorithm in Numba. Needs the `benchmarks` extra.

Numba's tree lies in flat arrays, with each cube's parts side by side. It is built by sorting the bodies in
place. The root's eight parts are built in a `prange`, and the forces run in another. Neither side reorders
floating-point arithmetic, and the example's size of bucket is also the best for Numba.
"""

from __future__ import annotations

import runpy

import harness
import numba
import numpy as np

BODIES = 50_000
EXAMPLE = runpy.run_path(str(harness.HERE.parent / "examples/barnes_hut/barnes_hut.py"))
BUCKET, THETA, SOFTENING = (EXAMPLE[name] for name in ("BUCKET", "THETA", "SOFTENING"))

# A leaf has no side, and `first` and `count` pick out its bodies. Those of a cube pick out its parts.
NODE = np.dtype(
    [*((name, "f8") for name in ("x", "y", "z", "mass", "side")), ("first", "i4"), ("count", "i4")]
)
DEPTH = 64

compiled = numba.njit(error_model="numpy")
inlined = numba.njit(error_model="numpy", inline="always")
parallel = numba.njit(error_model="numpy", parallel=True)


@inlined
def octant(bodies, k, x, y, z):
    return (bodies[k, 0] > x) + 2 * (bodies[k, 1] > y) + 4 * (bodies[k, 2] > z)


@inlined
def split(node, first, bodies, spare, ends, start, stop, x, y, z, side):
    """Fills the node. If that is a cube, the bodies of each octant end where `ends` says."""
    node.side, node.first, node.count = 0.0, start, stop - start
    if stop - start <= BUCKET:
        return
    ends[:] = 0
    mx = my = mz = mass = 0.0
    for k in range(start, stop):
        m = bodies[k, 3]
        mx, my, mz, mass = mx + m * bodies[k, 0], my + m * bodies[k, 1], mz + m * bodies[k, 2], mass + m
        ends[octant(bodies, k, x, y, z)] += 1
    node.x, node.y, node.z, node.mass = mx / mass, my / mass, mz / mass, mass
    if side < SOFTENING / 1000:
        bodies[start, 0], bodies[start, 1], bodies[start, 2], bodies[start, 3] = node.x, node.y, node.z, mass
        node.count = 1
        return
    node.side, node.first, node.count = side, first, 0
    offset = start
    for i in range(8):
        node.count += ends[i] > 0
        ends[i], offset = offset, offset + ends[i]
    for k in range(start, stop):
        i = octant(bodies, k, x, y, z)
        for column in range(4):
            spare[ends[i], column] = bodies[k, column]
        ends[i] += 1
    for k in range(start, stop):
        for column in range(4):
            bodies[k, column] = spare[k, column]


@compiled
def grow(nodes, at, used, bodies, spare, counts, start, stop, x, y, z, side):
    """Fills the node `at` and those below it, which go from `used` on. Gives where they end."""
    node, ends = nodes[at], counts[0]
    split(node, used, bodies, spare, ends, start, stop, x, y, z, side)
    if node.side == 0:
        return used
    part, used, steps = used, used + node.count, (-side / 4, side / 4)
    for i in range(8):
        if ends[i] > start:
            cx, cy, cz = x + steps[i & 1], y + steps[i >> 1 & 1], z + steps[i >> 2]
            used = grow(nodes, part, used, bodies, spare, counts[1:], start, ends[i], cx, cy, cz, side / 2)
            part, start = part + 1, ends[i]
    return used


@parallel
def build(given):
    bodies, reach = given.copy(), 0.0
    for k in range(len(bodies)):
        reach = max(reach, abs(bodies[k, 0]), abs(bodies[k, 1]), abs(bodies[k, 2]))
    # A node for each body is room for a cluster like the benchmark's.
    nodes, spare, bounds = np.empty(9 + len(bodies), NODE), np.empty_like(bodies), np.zeros(9, np.int64)
    split_root(nodes, bodies, spare, bounds[1:], 2 * reach)
    for i in numba.prange(8):
        start, stop = bounds[i], bounds[i + 1]
        if stop > start:
            at = 1 + np.count_nonzero(np.diff(bounds[: i + 1]))
            x, y, z = reach * (i % 2 - 0.5), reach * (i // 2 % 2 - 0.5), reach * (i // 4 - 0.5)
            counts = np.empty((DEPTH, 8), np.int64)
            grow(nodes, at, 9 + start, bodies, spare, counts, start, stop, x, y, z, reach)
    return nodes, bodies


@compiled
def split_root(nodes, bodies, spare, ends, side):
    split(nodes[0], 1, bodies, spare, ends, 0, len(bodies), 0.0, 0.0, 0.0, side)


@inlined
def pull(dx, dy, dz, mass):
    squared = dx**2 + dy**2 + dz**2 + SOFTENING**2
    strength = mass / (squared * np.sqrt(squared))
    return strength * dx, strength * dy, strength * dz


@parallel
def gravity(nodes, bodies, points):
    out = np.empty((len(points), 3))
    for p in numba.prange(len(points)):
        x, y, z = points[p, 0], points[p, 1], points[p, 2]
        ax = ay = az = 0.0
        stack, top = np.empty(8 * DEPTH, np.uint32), 1
        stack[0] = 0
        while top:
            top -= 1
            node = nodes[stack[top]]
            dx, dy, dz = node.x - x, node.y - y, node.z - z
            if node.side == 0:
                for k in range(node.first, node.first + node.count):
                    px, py, pz = pull(bodies[k, 0] - x, bodies[k, 1] - y, bodies[k, 2] - z, bodies[k, 3])
                    ax, ay, az = ax + px, ay + py, az + pz
            elif node.side**2 < THETA**2 * (dx**2 + dy**2 + dz**2):
                px, py, pz = pull(dx, dy, dz, node.mass)
                ax, ay, az = ax + px, ay + py, az + pz
            else:
                for k in range(node.count):
                    stack[top + k] = node.first + node.count - 1 - k
                top += node.count
        out[p, 0], out[p, 1], out[p, 2] = ax, ay, az
    return out


def measure(threads: int) -> None:
    stars = EXAMPLE["cluster"](BODIES)
    ours, theirs, columns = EXAMPLE["build"](stars), build(stars), stars.T[:3]
    jobs = {
        "Build": {"REW": lambda: EXAMPLE["build"](stars), "Numba": lambda: build(stars)},
        "Forces": {
            "REW": lambda: EXAMPLE["gravity"].many(ours, *columns),
            "Numba": lambda: gravity(*theirs, stars),
        },
    }
    np.testing.assert_allclose(
        np.column_stack(jobs["Forces"]["REW"]()), jobs["Forces"]["Numba"](), atol=1e-12
    )
    times = {
        job: list(harness.compare(jobs[job], rounds).values())
        for job, rounds in (("Build", 15), ("Forces", 5))
    }
    times["Both"] = list(np.sum(list(times.values()), axis=0))
    where = harness.thread_count(threads)
    harness.table(
        f"{BODIES:,} bodies, {where}",
        ["", "REW", "Numba", "Times Numba"],
        [(job, *map(harness.duration, pair), f"{pair[0] / pair[1]:.2f}") for job, pair in times.items()],
    )
    ratio = times["Both"][0] / times["Both"][1]
    harness.verdict(f"Build and forces on {where}: REW's time over Numba's", ratio, at_most=1.0)


if __name__ == "__main__":
    harness.on_one_thread_and_two(measure)
