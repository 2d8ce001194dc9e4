import rew


class Shape(rew.Adt, layout="linked"): ...


class Empty(Shape): ...


class Node(Shape):
    left: Shape
    key: int
    right: Shape


@rew.function
def leftmost(t: Shape) -> int:  # ends
    key = 0
    while isinstance(t, Node):
        key, t = t.key, t.left
    return key


@rew.function
def bisect(xs: list[int], k: int) -> int:  # ends
    low, high = 0, len(xs)
    while low < high:
        middle = (low + high) // 2
        if xs[middle] < k:
            low = middle + 1
        else:
            high = middle
    return low


@rew.function
def triangle(n: int) -> int:  # ends
    s = i = 0
    while i < n:
        j = 0
        while j < i:
            s += j
            j += 1
        i += 1
    return s


@rew.function
def with_a_break(n: int) -> int:  # ends
    while True:
        if n <= 0:
            break
        n -= 1
    return n


@rew.function
def with_a_return(n: int) -> int:  # ends
    while True:
        if n <= 0:
            return n
        n -= 1


@rew.function
def by_steps(n: int) -> int:  # ends
    return sum(i for i in range(n, 0, -3))


@rew.function
def floors(n: int) -> int:  # loops
    while n != 0:
        n //= 2
    return n


@rew.function
def skips(n: int) -> int:  # loops
    while n > 0:
        if n == 2:
            continue
        n -= 1
    return n


@rew.function
def leaves_early(n: int) -> int:  # loops
    while n > 0:
        for i in range(3):
            if i == 0 and n == 1:
                break
            n -= 1
    return n


@rew.function
def undone(n: int) -> int:  # loops
    i = 0
    while i < n:
        i += 1
        while i > 0:
            i -= 1
    return i


@rew.function
def chases(n: int) -> int:  # unknown
    queue, i = [n], 0
    while i < len(queue):
        queue.append(i)
        i += 1
    return i


@rew.function
def in_a_condition(n: int) -> int:  # loops
    while in_a_condition(n) > 0:
        return 1
    return 0


@rew.normalize
def to_the_right(t: Shape) -> Shape:  # ends
    match t:
        case Node(Node(a, x, b), y, c):
            return Node(a, x, Node(b, y, c))
    return t


@rew.normalize
def mirrors(t: Shape) -> Shape:  # loops
    match t:
        case Node(a, x, b):
            return Node(b, x, a)
    return t
