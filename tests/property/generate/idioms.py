"""Random spellings of the idioms of BLAS, some of them slightly broken, in a C program that calls each many
times.

All arrays lie in one pool, so that they may overlap. Its numbers are small and whole, apart from a stray NaN
or infinity. So the order of a sum cannot show, unless the numbers grow, and then the program says that they
did.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, replace

_SIZES = {"i": "m", "j": "n", "p": "k"}

_HEAD = """\
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#define AT(array, index) (array)[index]
#define EACH(counter, size) for (counter = 0; counter < (size); ++counter)
typedef double wide;
typedef float narrow;
static unsigned long long state;
static long same(long index) { return index; }
static int draw(int count) { return (int)((state = state * 6364136223846793005u + 1) >> 33) % count; }
static int size(void) { return draw(8) ? 1 + draw(4) : draw(3) - 2; }
static int pace(int usual) { return draw(8) ? usual + draw(3) : draw(7) - 3; }
static double factor(void) { return draw(8) ? draw(4) * 2 - 3 : (double[]){0, 0, NAN, INFINITY}[draw(4)]; }
#define TRIAL(real) static void try_##real(const char *name, double function( \\
    int, int, int, real, real, real *, int, real *, int, real *, int), int trial) { \\
    real pool[400], *at[3]; \\
    unsigned long digest = 0; \\
    int is_large = 0, is_close = !draw(4); \\
    for (int e = 0; e < 400; e++) pool[e] = draw(5) - 2; \\
    for (int e = 0; e < 3; e++) at[e] = pool + 50 + (is_close ? draw(20) : 100 * e); \\
    for (int e = 0; e < 3; e++) if (!draw(8)) { int i = draw(6); at[e][i] = draw(2) ? NAN : -INFINITY; } \\
    int m = size(), n = size(), k = size(), la = pace(4), lb = pace(4), lc = pace(4); \\
    real alpha = factor(), beta = factor(); \\
    double result = function(m, n, k, alpha, beta, at[0], la, at[1], lb, at[2], lc); \\
    for (int e = 0; e <= 400; e++) { \\
      double v = e < 400 ? pool[e] : result; \\
      is_large |= isfinite(v) && fabs(v) > 1e5; \\
      digest = digest * 1000003 + (isnan(v) ? 11 : isinf(v) ? 13 + (v > 0) : (long)fmod(v * 4, 1e9)); \\
    } \\
    printf("%s %d %lx\\n", name, trial, is_large ? 0 : digest); \\
  }
TRIAL(double) TRIAL(float) TRIAL(wide) TRIAL(narrow)
"""


@dataclass(frozen=True, slots=True)
class Access:
    """`strides` has a counter and its stride for each dimension."""

    array: str
    strides: tuple[tuple[str, str], ...]
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Idiom:
    """Its target is scaled, assigned or added to, as `operator` says. Without one, it is a variable."""

    name: str
    counters: str
    target: Access | None
    operator: str
    operands: tuple[Access, ...]
    is_triangular: bool = False


@dataclass(frozen=True, slots=True)
class Function:
    """`rule` is the one that must replace its outermost loop, if it has not been broken."""

    name: str
    real: str
    rule: str | None
    text: str


def _idiom(draw: random.Random) -> Idiom:
    def vector(array: str, counter: str) -> Access:
        return Access(array, ((counter, draw.choice(["1", "1", "2", f"l{array}"])),))

    def matrix(array: str, counters: str) -> Access:
        row, column = draw.sample(counters, 2)
        return Access(array, ((row, f"l{array}"), (column, "1")))

    left = matrix("a", "ip")
    right = replace(left, strides=tuple((c.replace("i", "j"), s) for c, s in left.strides))
    return draw.choice([
        Idiom("scal", "i", vector("c", "i"), "*", ()),
        Idiom("copy", "i", vector("c", "i"), "", (vector("a", "i"),)),
        Idiom("axpy", "i", vector("c", "i"), "+", (vector("a", "i"),)),
        Idiom("dot", "p", None, "+", (vector("a", "p"), vector("b", "p"))),
        Idiom("gemv", "ip", vector("c", "i"), "+", (left, vector("b", "p"))),
        Idiom("ger", "ij", matrix("c", "ij"), "+", (vector("a", "i"), vector("b", "j"))),
        *[Idiom("gemm", "ijp", matrix("c", "ij"), "+", (left, matrix("b", "pj")))] * 2,
        Idiom("syrk", "ijp", matrix("c", "ij"), "+", (left, right), is_triangular=True),
    ])  # fmt: skip


def _misplaced(draw: random.Random, idiom: Idiom) -> Idiom:
    """With one access to another array, or to other elements."""
    accesses = [*idiom.operands, *[idiom.target] * bool(idiom.target)]
    old = draw.choice(accesses)
    (counter, stride), *others = old.strides
    new = draw.choice([
        replace(old, array=draw.choice("acc"), offset=draw.choice([0, 0, 1, -1])),
        replace(old, strides=((draw.choice(idiom.counters), stride), *others)),
        replace(old, strides=((counter, draw.choice(["0", "1", "-1", "3", "m"])), *others)),
        replace(idiom.target or old, offset=draw.choice([0, 1, -1, 4])),
    ])  # fmt: skip
    if old is idiom.target:
        return replace(idiom, target=new)
    return replace(idiom, operands=tuple(new if access is old else access for access in idiom.operands))


class _Speller:
    def __init__(self, draw: random.Random, idiom: Idiom, real: str, fault: str | None) -> None:
        self.draw, self.idiom, self.real, self.fault = draw, idiom, real, fault
        self.integer = draw.choice(["int", "int", "long", "size_t", "unsigned", "short"])
        self.firsts = {counter: draw.choice([0, 0, 0, 1]) for counter in idiom.counters}
        self.is_lower = draw.random() < 0.5

    def _size(self, counter: str) -> str:
        name = _SIZES["i" if self.idiom.is_triangular and counter == "j" else counter]
        return f"u{name}" if self.integer in ("size_t", "unsigned") else name

    def _element(self, access: Access) -> str:
        terms = [str(access.offset)] * bool(access.offset)
        for counter, stride in access.strides:
            index = f"({counter} - 1)" if self.firsts[counter] else counter
            index = f"(long){index}" if self.integer in ("size_t", "unsigned") else index
            terms.append(index if stride == "1" else " * ".join(self.draw.sample([index, stride], 2)))
        index = " + ".join(self.draw.sample(terms, len(terms)))
        return self.draw.choice(["{}[{}]", "{}[same({})]", "AT({}, {})", "*({} + ({}))"]).format(
            access.array, index
        )

    def _loop(self, counter: str, outer: list[str], body: str) -> str:
        low, high = str(first := self.firsts[counter]), self._size(counter) + " + 1" * first
        if self.idiom.is_triangular and counter == "j":
            own = f"i - {self.firsts['i']} + {first}"
            low, high = (low, f"{own} + 1") if self.is_lower else (own, high)
        if self.fault == "bound" and self.draw.random() < 0.6:
            high = self.draw.choice([f"{high} + 1", self._size("i"), *outer])
        step = self.draw.choice(["{0}++", "++{0}", "{0} += 1", "{0} = {0} + 1"]).format(counter)
        step = f"{counter} += 2" if self.fault == "step" and self.draw.random() < 0.6 else step
        forms = [
            f"for ({counter} = {low}; {counter} < {high}; {step}) {{ {body} }}",
            f"for ({counter} = {low}; {high} > {counter}; {step}) {{ {body} }}",
            f"for ({counter} = {low}; {counter} + 1 <= {high}; {step}) {{ {body} }}",
            f"for ({counter} = {low}; {counter} < {high};) {{ {body} {step}; }}",
            *[f"EACH({counter}, {high}) {{ {body} }}"] * (low == "0"),
        ]
        if self.fault == "do":
            return f"{counter} = {low}; do {{ {body} {step}; }} while ({counter} < {high});"
        if self.integer in ("int", "long") and not self.idiom.is_triangular:
            forms.append(f"for ({counter} = {high} - 1; {counter} >= {low}; {counter}--) {{ {body} }}")
        return self.draw.choice(forms)

    def _nest(self, counters: list[str], body: str) -> str:
        for depth, counter in reversed(list(enumerate(counters))):
            body = self._loop(counter, counters[:depth], body)
        return body

    def _update(self, target: str, operator: str, value: str) -> str:
        if self.fault == "operator":
            operator = self.draw.choice(["", "*", "+", "-"])
        forms = [
            f"{target} {operator}= {value};",
            *[f"{target} = {target} {operator} ({value});"] * bool(operator),
        ]
        text = self.draw.choice(
            forms + [f"{target} = ({value}) {operator} {target};"] * (operator in ("+", "*"))
        )
        extras = [
            "count++;",
            "held += 1;",
            f"if ({target} > 2) break;",
            f"held = {target};",
            "a[1] += 1;",
            "c[0] = 1;",
        ]
        if self.fault == "effect":
            return " ".join(self.draw.sample([text, self.draw.choice(extras)], 2))
        return f"if ({value} > 0) {text}" if self.fault == "condition" else text

    def body(self) -> str:
        draw, idiom = self.draw, self.idiom
        order = draw.sample(idiom.counters, len(idiom.counters))
        if idiom.is_triangular and order.index("j") < order.index("i"):
            order = [{"i": "j", "j": "i"}.get(counter, counter) for counter in order]
        target = self._element(idiom.target) if idiom.target else "sum"
        factors = [self._element(access) for access in idiom.operands]
        factors += draw.choice([["alpha"], ["alpha"], ["3"], *[[]] * bool(factors)]) if idiom.operator else []
        factors += ["0.5"] * (self.fault == "precision")
        draw.shuffle(factors)
        operator = draw.choice("++-") if idiom.operator == "+" else idiom.operator
        held = f"held = {factors[0]}; " if idiom.name != "scal" and draw.random() < 0.3 else ""
        product = " * ".join(["held", *factors[1:]] if held else factors)
        start = draw.choice(["", f"{target} = 0;", f"{target} *= beta;"])
        if not idiom.target or order[-1] != "p":
            return self._nest(order, held + self._update(target, operator, product))
        if draw.random() < 0.5:
            return self._nest(
                order[:-1], start + self._nest(["p"], held + self._update(target, operator, product))
            )
        reset = "sum = 0; " * (self.fault != "reset")
        ends = [f"{target} = sum;", f"{target} += sum;", f"{target} = beta * {target} + sum * 2;"]
        ends += [f"{target} = sum < 1 ? beta : sum;", f"{target} = beta == 0 ? sum : sum + beta * {target};"]
        inner = self._nest(["p"], held + self._update("sum", operator, product))
        return self._nest(order[:-1], f"{reset}{inner} {draw.choice(ends)}")


_FAULTS = [
    "access",
    "access",
    "access",
    "bound",
    "step",
    "operator",
    "effect",
    "condition",
    "reset",
    "do",
    "precision",
]


def respelled(draw: random.Random, name: str) -> Function:
    idiom, real = _idiom(draw), draw.choice(["double", "float", "wide", "narrow"])
    fault = draw.choice(_FAULTS) if draw.random() < 0.5 else None
    speller = _Speller(draw, _misplaced(draw, idiom) if fault == "access" else idiom, real, fault)
    live = draw.sample(["i", "10 * j", "100 * p", "count"], draw.randrange(5))
    live += ["sum"] * (not idiom.target or draw.random() < 0.3) + ["held"] * (draw.random() < 0.3)
    text = f"""\
double {name}(int m, int n, int k, {real} alpha, {real} beta,
    {real} *a, int la, {real} *b, int lb, {real} *c, int lc) {{
  {speller.integer} i = 1, j = 2, p = 3, um = m < 0 ? 0 : m, un = n < 0 ? 0 : n, uk = k < 0 ? 0 : k;
  {real} sum = 1, held = 2; int count = 0;
  {speller.body()}
  return {" + ".join(["0.0", *live])};
}}
"""
    rule = ("d" if real in ("double", "wide") else "s") + idiom.name
    return Function(name, real, None if fault else rule, text)


def program(functions: list[Function]) -> str:
    tries = "".join(
        f'  for (int t = 0; t < 60; t++) try_{f.real}("{f.name}", {f.name}, t);\n' for f in functions
    )
    return f"{_HEAD}{''.join(f.text for f in functions)}int main(void) {{\n{tries}}}\n"
