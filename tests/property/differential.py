"""Runs trials through the generated C, and says where it departs from the evaluator or from its promises."""

import random
import re
import subprocess
import traceback
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

from property.generate.families import random_spec
from property.trials import SLOT_LIMIT, STEP_LIMIT, Trial, expect, nodes_of, random_trials
from rew.compiler import compile_program, planned
from rew.emit.api import externs
from rew.emit.c.amalgamation import public_header, runtime_for
from rew.frontend import check_text
from rew.lang import program as ir
from rew.lang.flatten import contained, trees
from rew.lang.limits import with_deep_stack
from rew.lang.types import Array, holds_tree
from rew.native.toolchain import BuildError
from rew.paths.core.inline import inline
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from support.programs import SANITIZED, STRICT, build, internals, shared_runtime, with_internals
from support.targets import FREESTANDING, TARGETS, Target, environment

HERE = Path(__file__).parent
CRASH = "the compiler raised"
NARROW = "a field of type ptr needs 64-bit pointers"
MAY_BE_PARTIAL, KEEPS_THE_TERM, KEEPS_THE_BYTES = range(3)  # What a fault may do to the tree.


@dataclass(frozen=True)
class Mode:
    flags: tuple
    compiler: str | None = None
    target: Target | None = None


MODES = {
    "quick": Mode(("-O0", "-DREW_TINY")),
    "sanitized": Mode(("-O0", "-DREW_TINY", *SANITIZED)),
    "serial": Mode(("-O1", "-DREW_TINY", "-fno-openmp")),
    "tuned": Mode(()),
    "clang": Mode((), "clang"),
    "races": Mode(("-O0", "-g", "-DREW_TINY", "-DPAUSE_IN_TASKS", "-fsanitize=thread"), "clang"),
} | {
    f"{name}{suffix}": Mode(flags, target=target)
    for name, target in TARGETS.items()
    for suffix, flags in (("", ("-O0", "-DREW_TINY")), ("-tuned", ("-O2",)))
}
# What driver.c asks of a module.
DRIVEN = """
rew_status module_init(rew_tree *t, const rew_store *store, uint32_t type, const rew_options *options) {
  return rew_tree_init(t, store, type, options);
}
rew_status module_invoke(const rew_batch *batch, const rew_column *columns) {
  return rew_invoke(batch, columns);
}
const rew_fault *module_fault(void) { return &rew_last_fault; }
"""
ENVIRONMENT = {
    "OMP_NUM_THREADS": "3",
    "OMP_WAIT_POLICY": "passive",
    "ASAN_OPTIONS": "detect_leaks=0",  # The harness counts blocks itself, and so can name the trial.
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1 halt_on_error=1",
}


@dataclass(frozen=True)
class Finding:
    """`kind` stays the same while a spec shrinks. There is no trial if the spec did not compile."""

    kind: str
    detail: str
    trial: Trial | None = None

    def __str__(self):
        return "\n".join(filter(None, [self.kind, self.trial and str(self.trial), self.detail]))


@dataclass
class Verdict:
    findings: list = field(default_factory=list)
    statuses: Counter = field(default_factory=Counter)  # of the calls that agreed


def judge_seed(family, seed, layout, mode, definitions=12, each=12):
    spec = random_spec(family, seed, definitions)
    program = check_text(spec, layout=layout).program
    trials = random_trials(random.Random(seed), program, each)
    if seed % 8 == 7:  # Constructors that no term uses push the tags of the others past one byte.
        spec = re.sub(
            r"type (t0|gt0<a>) = ", r"\g<0>" + "".join(f"Z{n} | " for n in range(254)), spec, count=1
        )
        program = check_text(spec, layout=layout).program
    return spec, judge(program, trials, mode)


def judge(program, trials, mode):
    """Without a mode, the spec is only turned into C."""
    try:
        module = compile_program(program, name="spec")
    except Exception as error:
        broken = re.match(r"after (\w+: \w+)", str(error))  # The verifiers name a pass and an invariant.
        where = broken[1] if broken else traceback.extract_tb(error.__traceback__)[-1].name
        kind = f"{CRASH} {type(error).__name__} in {where}"
        return Verdict([Finding(kind, "".join(traceback.format_exception(error, limit=-3)))])
    try:
        return judge_built(build_harness(module, mode), program, trials) if mode else Verdict()
    except BuildError as error:
        if NARROW in error.output:
            return Verdict(statuses=Counter([NARROW]))
        first = re.search(r"error: .*", error.output)
        kind = re.sub("[\u2018'].*?[\u2019']", "_", first[0]) if first else "no build"
        return Verdict([Finding(f"C {kind}", error.output[:3000])])


def build_harness(module, mode):
    """The command that runs it."""
    flags, target = MODES[mode].flags, MODES[mode].target
    if target and target.freestanding:
        return target.command(build_driver(module, target, flags))
    texts = _texts("harness.c", "hooks.h", "audit.h", "census.h")
    flags = [*STRICT, f"-DSLOT_LIMIT={SLOT_LIMIT}", f"-DSTEP_LIMIT={STEP_LIMIT}", *flags]
    if "-O0" in flags and not target:  # The others are built as users build: each with its own runtime.
        flags = shared_runtime(texts["hooks.h"], flags, MODES[mode].compiler)
        table = externs.table(module.adapters.values())
        texts["internals.h"] = f'#include "rew_runtime.h"\n{internals(module)}{table}\n'
    else:
        texts["internals.h"] = _whole(module, *texts.values())
    if target:
        return target.command(target.build(texts, flags))
    return [build(texts, ["harness.c"], flags, MODES[mode].compiler)]


def build_driver(module, target, flags, step_limit=STEP_LIMIT, slot_limit=SLOT_LIMIT):
    texts = _texts("driver.c") | {"ticks.h": files("rew.cli.run").joinpath("ticks.h").read_text()}
    texts["runtime.h"] = public_header() + runtime_for("".join(texts.values()))
    defined = (
        f"-DFREESTANDING={target.freestanding:d}",
        f"-DSLOT_LIMIT={slot_limit}",
        f"-DSTEP_LIMIT={step_limit}",
    )
    driver = target.compile(texts, [*STRICT, *defined, *target.hosted])
    own = {"module.c": _whole(module, DRIVEN) + DRIVEN}
    return target.build(
        own, [*STRICT, *flags, *[FREESTANDING, "-DREW_STACK_BYTES=0x60000"] * target.freestanding], [driver]
    )


def _texts(*names):
    values = files("rew.cli.run").joinpath("values.h").read_text()
    return {name: (HERE / "c" / name).read_text() for name in (*names, "trial.h")} | {"values.h": values}


def _whole(module, *users):
    return f"{with_internals(module, *users)}{externs.table(module.adapters.values())}\n"


def judge_built(harness, program, trials):
    verdict = Verdict()
    pending = [(t, expected) for t in trials if (expected := expect(program, t))]
    pending = [(replace(t, rounds=len(expected.lines)), expected) for t, expected in pending]
    while pending:
        reports, death = reports_of(harness, [_words(program, trial) for trial, _ in pending])
        for report, (trial, expected) in zip(reports, pending, strict=False):
            _compare(report.splitlines(), program, trial, expected, verdict)
        if len(reports) < len(pending):
            fatal = pending[len(reports)][0]
            verdict.findings.append(Finding(f"the harness died: {_cause(death)}", death, fatal))
            pending = [(t, e) for t, e in pending[len(reports) :] if t.function != fatal.function]
        else:
            pending = []
    return verdict


@lru_cache(maxsize=1)
def joining(program):
    """The functions with a join point that carries a tree, and so may write before they are done."""
    return {
        name: routine.body.joins for name, routine in with_deep_stack(inline, program.definitions).items()
    }


def _maps(program, function):
    """Whether it may sweep a tree in place, and so meet any one of several faults."""
    plans = with_deep_stack(planned, program).plans
    reached = traverse.reached(plans.procedures, [plans.entries[function]])
    items = (item for procedure in reached for item in traverse.items(procedure.body))
    return any(isinstance(item, plan.Sweep) and not item.reductions for item in items)


def _shares(program):
    """Whether `normalize` may visit a subterm once where the evaluator does so twice."""
    return any(variant.layout == "counted" for variant in program.variants.values())


def _has_arrays(type_):
    """Each update of an array is a write of its own."""
    return any(isinstance(part, Array) for part in contained(type_))


def _words(program, trial):
    function, declared = program.functions[trial.function], list(program.externs)
    calls = (
        node
        for node in nodes_of(function.body)
        if isinstance(node, ir.Call | ir.Normalize | ir.Loop | ir.Comprehension)
    )
    promise = KEEPS_THE_TERM if function.atomic else MAY_BE_PARTIAL
    one_write = len(trees(function.result)) <= 1 and not joining(program)[trial.function]
    if one_write and not _has_arrays(function.result) and not any(holds_tree(call.type) for call in calls):
        promise = KEEPS_THE_BYTES
    arguments = [declared.index(text) if text in declared else text for text in trial.arguments]
    path = "".join(chr(ord("0") + step) for step in trial.path)
    return [trial.function, trial.rounds, promise, path, *arguments]


def reports_of(command, trials):
    """A report for each trial that was finished, and why the next was not."""
    lines = "".join("\t".join(map(str, words)) + "\n" for words in trials)
    try:
        done = subprocess.run(
            command, input=lines.encode(), capture_output=True, env=environment() | ENVIRONMENT, timeout=60
        )
        printed, death = (
            done.stdout,
            f"status {done.returncode}\n{done.stderr[:3000].decode(errors='replace')}",
        )
    except subprocess.TimeoutExpired as stuck:
        printed, death = stuck.stdout or b"", "it did not end"
    return re.split(r"(?m)^\.\n", printed.decode(errors="replace"))[:-1], death


def _cause(death):
    """What stays the same in the harness's last words while a spec shrinks."""
    status, *said = death.splitlines()
    found = re.search(r"Sanitizer: [\w -]+?(?= on | \(|$)|runtime error: [a-z -]+", death, re.MULTILINE)
    return found[0] if found else said[0].partition(" (")[0] if said else status


def _compare(lines, program, trial, expected, verdict):
    flaws = [line[2:] for line in lines if line.startswith("! ")]
    calls = [tuple(line.split("\t")) for line in lines if not line.startswith("! ")]
    for call, wanted in zip(calls, expected.lines, strict=False):
        if call[0] == "no-heap":
            verdict.statuses[call[0]] += 1
        elif call[0] in ("too-deep", "no-memory") and not expected.roomy and wanted[2].startswith(call[2]):
            verdict.statuses["out of room"] += 1
        elif wanted[0] == "step-limit" and call != wanted and _shares(program):
            verdict.statuses["fewer steps"] += 1
            break
        elif call == wanted or (
            call[:3] == wanted[:3] and call[3].strip() and _maps(program, trial.function)
        ):
            verdict.statuses[call[0]] += 1
        else:
            parts = zip(("status", "result", "effects", "site"), call, wanted, strict=True)
            part = next(p for p, a, b in parts if a != b)
            verdict.findings.append(
                Finding(f"wrong {part}", "\n".join([f"expected {wanted}", f"     got {call}", *flaws]), trial)
            )
            return
    if flaws:
        verdict.findings.append(Finding(flaws[0].partition(" (")[0], "\n".join(flaws[:4]), trial))
