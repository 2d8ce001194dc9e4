"""Functions with lists, strings and loops. Each is tried on random arguments of its parameters' types."""

from __future__ import annotations

import bisect
import enum
import math
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

import rew

Matrix = np.ndarray[tuple[int, int], np.dtype[np.float64]]

STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
PRIMES = (2, 3, 5, 7)


class Level(enum.IntEnum):
    HIGH = 5
    LOW = 1


class Point(rew.Adt):
    x: int
    y: int


class Rose(rew.Adt):
    name: str
    children: tuple[Rose, ...] = ()


class Quad(rew.Adt): ...


class Bucket(Quad):
    keys: Annotated[tuple[int, ...], rew.UpTo(3)] = ()


class Split(Quad):
    parts: Annotated[tuple[Quad, ...], rew.Exactly(4)]


@rew.function
def ranges(a: int, b: int, step: int) -> list[int]:
    out = [*range(a), *range(a, b), *range(a, b, 3), *range(a, b, -1), *range(b, a, -2)]
    for i in reversed(range(a, b, step)):
        out.append(i)
    return out


@rew.function
def iterators(xs: list[int], ys: tuple[int, ...]) -> list[tuple[int, int]]:
    out = list(zip(reversed(xs), ys, strict=False))
    for i, (x, y) in enumerate(zip(xs, ys, strict=len(xs) > 4), start=2):
        xs = [x]
        out.append((i * x, y))
    return out + [(i, x) for i, x in enumerate(xs) if i % 2 == 0 if x > 0]


@rew.function
def first_pair(xs: Sequence[int], total: int) -> tuple[int, int]:
    for i in range(len(xs)):
        if xs[i] == 0:
            continue
        for j in range(i):
            found = xs[i] + xs[j]
            if found == total:
                return j, i
            if found > 9:
                break
        else:
            total += 1
    return -1, total


@rew.function
def search(xs: list[int], n: int) -> int:
    for x in xs:
        if x > n:
            break
    else:
        return -1
    while True:
        half = x // 2
        if half < 2:
            break
        x -= 3
    return half


@rew.function
def indices(xs: tuple[int, ...], i: int) -> int:
    return xs[i] + xs[-1] + PRIMES[i % 4] + STEPS[i % 3 - 1][1] + xs[-2 + 2]


@rew.function
def slices(xs: list[int], a: int, b: int) -> list[list[int]]:
    return [xs[a:b], xs[:a], xs[b:], xs[-2:], xs[1:-1], xs[::-1], xs[a:b:2], xs[a:b:-2], xs[:b:-1], xs[:]]


@rew.function
def methods(given: list[int], i: int) -> list[int]:
    xs = given.copy()
    xs.insert(i, 10)
    xs.extend(x * x for x in given)
    xs += (1, 2)
    xs[0], xs[-1] = xs[-1], xs[0]
    xs[i] *= 3
    xs.append(xs.pop() - xs.pop(i))
    del xs[-2]
    xs.reverse()
    if i == 3:
        xs.clear()
    elif i > 0:
        xs.sort(key=lambda x: x % 3, reverse=i % 2 == 0)
    return xs * 2 + i * [7]


@rew.function
def insertion_sort(given: list[int]) -> list[int]:
    xs = list(given)
    for i in range(1, len(xs)):
        j = i
        while j > 0 and xs[j - 1] > xs[j]:
            xs[j - 1], xs[j] = xs[j], xs[j - 1]
            j -= 1
    return xs


@rew.function
def edit_distance(a: bytes, b: bytes) -> int:
    previous, current = list(range(len(b) + 1)), [0] * (len(b) + 1)
    for i, x in enumerate(a):
        current[0] = i + 1
        for j in range(len(b)):
            current[j + 1] = min(previous[j] + int(x != b[j]), previous[j + 1] + 1, current[j] + 1)
        previous, current = current, previous
    return previous[-1]


@rew.function
def grid(n: int) -> list[list[int]]:
    rows = [[0] * 3 for _ in range(2)]
    for i in range(n):
        row = []
        for dx, dy in STEPS:
            row.append(dx * i + dy)
        rows.append(row)
    for row in rows:
        n += sum(row)
    for i in range(len(rows)):
        rows[i][i % 3] += n
        rows[-1].append(i)
    return rows


@rew.function
def spans(xs: list[int]) -> list[int]:
    """Reads the items of a stack before anything has been put on it."""
    stack, points, out = [], [], []
    for i, x in enumerate(xs):
        while stack and stack[-1][1] <= x:
            stack.pop()
        out.append((stack[-1][0] if stack else -1) + (points[-1].y if points else 0))
        stack.append((i, x))
        points.append(Point(i, x))
    return out


@rew.function
def reductions(xs: list[int], k: int) -> tuple[int, int, int, int, bool, bool, tuple[int, int]]:
    return (
        sum(x * y for x in xs if x != k for y in range(x)) + sum(xs, 100) + sum(x > 0 for x in xs),
        max(xs, key=lambda x: x % 3, default=k),
        min((x - k for x in xs), default=0) + max(k, -2, key=lambda k: -k * k),
        bisect.bisect_left(sorted(xs), k),
        any(9 // x == 1 for x in xs) and k in xs,
        all(x not in PRIMES for x in xs),
        min((k, 1), max((x, k) for x in xs)),
    )


@rew.function
def ordered(points: list[Point], names: list[str]) -> tuple[list[Point], list[str], list[Level]]:
    by_name = sorted(names, key=lambda name: (len(name), name), reverse=True)
    levels: list[Level] = [Level.HIGH if p.x > 0 else Level.LOW for p in points]
    return sorted(points, key=lambda p: (p.y % 2, -p.x)), by_name, sorted(levels)


@rew.function
def unpacked(xs: list[int], n: int) -> list[int]:
    first, *middle, last = xs
    return [last, *middle, first, *[a - b for a, b in [xs[i : i + 2] for i in range(n)]]]


@rew.function
def patterns(xs: tuple[int, ...], word: str) -> int:
    match xs, word:
        case [], _:
            return 0
        case [x], "" | "é":
            return x
        case [x, 1 | 2, *_], _:
            return -x
        case [_, *rest], _ if rest < [3]:
            return len(rest)
    return 99 if xs[:2] == (1, 2) else 100


@rew.function
def strings(a: str, b: str) -> tuple[str, int, bool, bool, bool, bool, int]:
    both = a + "→" + b * 2 if a else "none"
    capitals = bytes(c - 32 if ord("a") <= c <= ord("z") else c for c in both.encode()).decode()
    return capitals, len(both), a < b, b in a, a.startswith(b), a.endswith("é"), sum(a.encode())


@rew.function
def characters(s: str, a: int, b: int) -> list[str]:
    first, *others = s
    out = [s[0], s[-1], s[a:b], s[::-1], first, *others, *sorted(s), max(s)]
    for i, c in enumerate(s):
        if c in "aé":
            out.append(c * i)
    return out + [chr(ord(c) + 1) for c in reversed(s)]


@rew.function
def text_methods(words: list[str], s: str, n: int) -> list[str]:
    line = s.join(words)
    numbers = f"{n} {n * 10**17}, {n > 0}{s}{rew.u64(n)} {line.find(s)} {s.isspace()} " + str(-(2**63))
    return [
        numbers,
        line.strip(),
        line.replace(s, "<>"),
        *line.split(),
        *line.split(s),
        "".join(w for w in s),
    ]


@rew.function
def trimmed(s: str, part: str) -> list[str]:
    return [
        s.lstrip(),
        s.rstrip(),
        s.removeprefix(part[:1]),
        (s + part).removesuffix(part),
        s.removesuffix("a"),
    ]


@rew.function
def classified(picks: list[int]) -> list[bool]:
    s = "".join(("7", "é", " ", "²", "_", "٣", "½", "\U0001d49c", "\U0010ffff")[i % 9] for i in picks[:2])
    return [s.isdigit(), s.isalpha(), s.isalnum(), s.isspace()]


@rew.function
def parsed(picks: list[int]) -> int:
    return int(
        "".join(
            ("1", "0", "9", "٣", "\U0001d7e0", "_", "-", " ", "5", "+", "\x1c", "²", "4", "2")[i]
            for i in picks
        )
    )


@rew.function
def assigned_within(given: list[int], k: int) -> list[int]:
    xs, out = list(given), [(a := k + 1) * (b := a - 3), a, b]
    while xs and k > 6:
        out.append((top := xs.pop()) + top)
    while (n := len(xs)) > 2:
        if (last := xs.pop()) < 0:
            continue
        elif (half := (whole := last + n) // 2) > k:
            out.append(half + whole)
    return [*out, n]


@rew.function
def searches(given: list[int], k: int) -> list[int]:
    xs = sorted(given, key=abs)
    for i, x in enumerate(xs):
        xs[i] += x % 2
    found = [
        xs.count(k),
        PRIMES.count(k),
        bisect.bisect_right(sorted(xs), k),
        bisect.bisect_left(b"\0<<\xff", 60 * k) + 10 * bisect.bisect_right(b"\0<<\xff", 51 * k),
        next((x for x in xs if x > k), -9),
    ]
    if k % 2 == 0:
        found.append(xs.index(k))
        xs.remove(k)
    return found + xs + list(map(abs, xs)) + [math.prod(map(lambda x: x + 1, xs))]  # noqa: C417


@rew.function
def integers(a: int, b: int) -> tuple[tuple[int, int], int, int, int, int, bool]:
    root = math.isqrt((a + 3) * 10**17 + b) + math.isqrt((3 * 10**9 + a) ** 2 + b)
    close = math.isclose(a, b, rel_tol=0.3) or math.isclose(a / 10, a * 0.1, abs_tol=0)
    return divmod(a, b), math.gcd(a * 6, b * 4), root, a.bit_length(), a.bit_count(), close


@rew.function
def new_vectors(v: NDArray[np.float64], n: int) -> tuple[NDArray[np.float64], list[int], list[float]]:
    out, counts, own = np.zeros_like(v), np.ones(n, dtype=np.int32), v.copy()
    for i in range(len(v)):
        own[i] += i
        out[i - 1] = own[i] * v[i]
        counts[-1] += 1
    rest = [*np.full(2, n), *np.zeros(v.shape), *np.array([0.5, n]), *np.array(range(n), np.float64)[::2]]
    return out, [int(count) for count in counts], rest


@rew.function
def new_matrices(m: Matrix, xs: list[int]) -> tuple[Matrix, Matrix, Matrix]:
    turned, own = np.empty((m.shape[1], len(m))), np.ones_like(m)
    for i, row in enumerate(m):
        for j, x in enumerate(row):
            turned[j, i] = x
            own[i][j] += j
    return turned, own, np.array([xs[:2], [1, 2]], dtype=float)


@rew.function
def names(t: Rose, depth: int) -> Iterator[str]:
    if depth < 0:
        return
    yield t.name
    for child in t.children:
        yield from names(child, depth - 1)


@rew.function
def sizes(t: Rose) -> list[int]:
    out = []
    for child in t.children:
        below = sizes(child)
        below.append(len(below))
        out += below
    return out


@rew.normalize
def flattened(t: Rose) -> Rose:
    for i, child in enumerate(t.children):
        if child.name == "":
            return Rose(t.name, (*t.children[:i], *child.children, *t.children[i + 1 :]))
    return t


@rew.rewrite
def insert(t: Quad, key: int, shift: int) -> Quad:
    match t:
        case Bucket(keys) if key in keys:
            return t
        case Bucket(keys) if len(keys) < 3:
            return Bucket((*keys, key))
        case Bucket(keys):
            t = Split((Bucket(), Bucket(), Bucket(), Bucket()))
            for old in keys:
                t = insert(t, old, shift)
            return insert(t, key, shift)
        case Split(parts):
            changed = list(parts)
            changed[key >> shift & 3] = insert(changed[key >> shift & 3], key, shift + 2)
            return Split(tuple(changed))
    raise AssertionError


@rew.function
def quad_of(keys: list[int]) -> Quad:
    t: Quad = Bucket()
    for key in keys:
        t = insert(t, key, 0)
    return t


@rew.function
def matrix(m: Matrix, v: NDArray[np.float64], i: int) -> list[float]:
    rows, columns = m.shape
    out = [sum(m[r, c] * v[c] for c in range(min(columns, v.shape[0]))) for r in range(rows)]
    return [*out, m[i % 2 - 1, -1], float(m.size), *m[0, 1:], *[max(row) for row in m]]


@rew.function
def powers(x: float, n: int) -> tuple[float, float, float, int, int, int]:
    mixed = pow(2.0, n) + n**2 / 4 + (n + 20) ** -1
    return abs(x) ** 1.5, x**3, mixed, n**5, 3 ** abs(n), round(x) + math.ceil(x)


@rew.function
def mixed(xs: list[float], n: int) -> tuple[float, int, float, list[float], float, bool]:
    total, count, seed, sums = 0, 0, 1, [0] * 2
    for i, x in enumerate(xs):
        total += i * 0.5 + x - math.floor(x)
        count += x > n
        seed = (seed * 1103515245 + 12345) % 2**31
        sums[i % 2] += x
    some = [n, seed / 2**31, max(n, total), total if n > 0 else n, *sums, *range(n)]
    some.append(n)
    return total / (count + 1), count, n, some, powers(n, 1)[1], (n > 0) ^ (n < total)


@rew.function
def narrow(xs: list[rew.f32]) -> rew.f32:
    count = 0
    for x in xs:
        count += int(x) // 8 + 1
    return (sum(xs) + count) / (2 << len(xs))


@rew.function
def truths(xs: list[int], a: int, b: int) -> tuple[int, list[int], list[int], bool, bool]:
    while b:
        a, b = b, a % b
    odd = [x for x in xs if x % 2 and not x & 4]
    return (b or a or 7) + (a and 3), odd or [a], odd and xs, any(xs), all(xs[i:] for i in range(a))


@rew.function
def floats(x: float, y: float) -> list[float]:
    z = math.tanh(x / 9)
    out = [math.sin(x), math.cos(x), math.tan(x), math.atan2(y, x), math.asin(z), math.acos(z), math.atan(x)]
    out += [math.sinh(x), math.cosh(x), math.erf(x), math.cbrt(x), math.exp2(x), math.expm1(x), math.log1p(z)]
    out += [math.log2(x + 20), math.log10(x + 20), math.log(x + 20, 3), math.copysign(x, y), math.degrees(x)]
    out += [np.floor(x), np.rint(x), np.sign(x), np.clip(x, -1, 2), np.maximum(x, y), np.square(x), np.abs(x)]
    out += [np.trunc(x), np.fmin(x, 1), np.deg2rad(x), *divmod(x, 2)]
    return [*out, np.sqrt(x * x), np.hypot(x, y), float(math.isfinite(x)), float(np.isinf(y))]
