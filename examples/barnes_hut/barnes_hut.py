"""Gravity among many bodies by the method of Barnes and Hut, checked against the sum over all pairs."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

import rew

BUCKET = 16
THETA = 0.5  # A cube that is seen under a smaller angle pulls as one body.
SOFTENING = 1e-3


class Body(rew.Adt):
    x: float
    y: float
    z: float
    mass: float


class Octree(rew.Adt, layout="counted"): ...


class Leaf(Octree):
    bodies: Annotated[tuple[Body, ...], rew.UpTo(BUCKET)]


class Cube(Octree):
    whole: Body
    side: float
    parts: Annotated[tuple[Octree, ...], rew.UpTo(8)]


@rew.function
def build(bodies: Sequence[Body]) -> Octree:
    reach = 0.0
    for b in bodies:
        assert math.isfinite(b.x + b.y + b.z) and b.mass > 0, "a body needs a place and a mass"
        reach = max(reach, abs(b.x), abs(b.y), abs(b.z))
    return grow(bodies, 0, 0, 0, 2 * reach)


@rew.function
def grow(bodies: Sequence[Body], x: float, y: float, z: float, side: float) -> Octree:
    """The tree of the bodies in the cube around (x, y, z)."""
    if len(bodies) <= BUCKET:
        return Leaf(tuple(bodies))
    if side < SOFTENING / 1000:  # They all but coincide.
        return Leaf((merged(bodies),))
    octants: list[list[Body]] = [[] for _ in range(8)]
    for b in bodies:
        octants[(b.x > x) + 2 * (b.y > y) + 4 * (b.z > z)].append(b)
    steps = (-side / 4, side / 4)
    parts = tuple(
        grow(inside, x + steps[i & 1], y + steps[i >> 1 & 1], z + steps[i >> 2], side / 2)
        for i, inside in enumerate(octants)
        if inside
    )
    return Cube(merged(bodies), side, parts)


@rew.function
def merged(bodies: Sequence[Body]) -> Body:
    """All their mass, at its centre."""
    x = y = z = mass = 0.0
    for b in bodies:
        x, y, z, mass = x + b.mass * b.x, y + b.mass * b.y, z + b.mass * b.z, mass + b.mass
    return Body(x / mass, y / mass, z / mass, mass)


@rew.function
def pull(b: Body, x: float, y: float, z: float) -> tuple[float, float, float]:
    dx, dy, dz = b.x - x, b.y - y, b.z - z
    squared = dx**2 + dy**2 + dz**2 + SOFTENING**2
    strength = b.mass / (squared * math.sqrt(squared))
    return strength * dx, strength * dy, strength * dz


@rew.function
def gravity(t: Octree, x: float, y: float, z: float) -> tuple[float, float, float]:
    """The acceleration at a point."""
    ax = ay = az = 0.0
    match t:
        case Leaf(bodies):
            for b in bodies:
                px, py, pz = pull(b, x, y, z)
                ax, ay, az = ax + px, ay + py, az + pz
        case Cube(whole, side, parts):
            if side**2 < THETA**2 * ((whole.x - x) ** 2 + (whole.y - y) ** 2 + (whole.z - z) ** 2):
                return pull(whole, x, y, z)
            for part in parts:
                px, py, pz = gravity(part, x, y, z)
                ax, ay, az = ax + px, ay + py, az + pz
    return ax, ay, az


def cluster(count: int) -> np.ndarray:
    """A row of x, y, z and mass for each star."""
    random = np.random.default_rng(0)
    return np.column_stack([random.normal(size=(count, 3)), random.uniform(0.5, 1.5, count) / count])


def main(count: int = 100_000) -> None:
    stars = cluster(count)
    tree = build(stars)
    found = np.column_stack(gravity.many(tree, *stars.T[:3]))
    print(f"{count:,} stars lie in an octree of depth {tree.depth}")

    errors = []
    for star, acceleration in zip(stars[:100], found, strict=False):
        gaps = stars[:, :3] - star[:3]
        exact = stars[:, 3] / ((gaps**2).sum(axis=1) + SOFTENING**2) ** 1.5 @ gaps
        errors.append(np.linalg.norm(acceleration - exact) / np.linalg.norm(exact))
    print(f"their accelerations differ from the sum over all pairs by {np.mean(errors):.2%} on average")


if __name__ == "__main__":
    main()
