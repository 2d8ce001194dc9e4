"""Shrinks a spec on which something was found to a small case that shows the same kind of thing.

The spec is edited as text at the spans of its checked program; an edit that no longer checks is skipped.
Arguments shrink first and last, since that needs no new build.
"""

import re
import shlex
import time
from dataclasses import replace

from property.differential import CRASH, build_harness, judge, judge_built
from property.generate.random_types import least_term
from property.trials import expect, nodes_of, subject_index, subtree_at, subtrees
from rew.compiler import compile_program
from rew.frontend import check_text
from rew.lang import program as ir
from rew.lang.errors import BadInput, SpecError
from rew.lang.interpret.terms import format_term, parse_term
from rew.lang.interpret.values import Term, parts, rebuilt
from rew.lang.types import Array, Arrow


class Shrinker:
    def __init__(self, spec, finding, layout, mode):
        self.spec, self.finding, self.layout, self.mode = spec, finding, layout, mode
        self.tried, self.roots = set(), []

    def shrink(self, seconds):
        """The text of a case for tests/cases/regressions."""
        deadline = time.monotonic() + seconds
        self._isolate()
        self._shrink_arguments()
        while time.monotonic() < deadline:
            if not any(time.monotonic() < deadline and self._accept(text) for text in self._edits()):
                break
        self._shrink_arguments()
        return self._case()

    def _program(self, spec=None):
        return check_text(spec or self.spec, layout=self.layout).program

    def _isolate(self):
        everything = list(self._program().functions)
        for roots in [[self.finding.trial.function]] if self.finding.trial else zip(everything):
            self.roots = roots
            if self._accept(self.spec):
                return
        self.roots = everything

    def _accept(self, spec):
        trial = self.finding.trial
        spec = _needed(spec, self.roots)
        try:
            program = self._program(spec)
        except SpecError:
            return False
        if trial and trial.function not in program.functions:
            return False
        if trial and (not self._fits(program, trial) or not expect(program, trial)):
            return False
        mode = None if self.finding.kind.startswith(CRASH) else self.mode
        accepted = self._take(judge(program, [trial] if trial else [], mode).findings)
        self.spec = spec if accepted else self.spec
        return accepted

    def _fits(self, program, trial):
        old, new = (p.functions[trial.function].parameters for p in (self._program(), program))
        return [str(p.type) for p in old] == [str(p.type) for p in new]

    def _take(self, findings):
        alike = [finding for finding in findings if finding.kind == self.finding.kind]
        self.finding = alike[0] if alike else self.finding
        return bool(alike)

    def _edits(self):
        """The untried edits, those that remove most first."""
        edits = []
        for function in self._program().functions.values():
            for node in nodes_of(function.body):
                start, end = node.span.start, node.span.end
                if node is not function.body or not function.target:
                    edits += [(start, end, text) for text in _simpler(node) if len(text) < end - start]
                if isinstance(node, ir.Comprehension) and node.condition:
                    edits.append((self.spec.rindex(" if ", 0, node.condition.span.start), end - 1, ""))
                if isinstance(node, ir.Clause) and node.guard:
                    edits.append(
                        (self.spec.rindex(" when ", 0, node.guard.span.start), node.guard.span.end, "")
                    )
        edits += [(*mark.span(), "") for mark in re.finditer(r"@\w+(\(\w+\))? ", self.spec)]
        for start, end, text in sorted(edits, key=lambda edit: len(edit[2]) - (edit[1] - edit[0])):
            if not text:
                start = re.search(r"[\s|]*$", self.spec[:start]).start() if self.spec[start] != "@" else start
            edit = self.spec[max(start - 12, 0) : end], text
            if edit not in self.tried:
                self.tried.add(edit)
                yield self.spec[:start] + text + self.spec[end:]

    def _shrink_arguments(self):
        if not self.finding.trial:
            return
        program = self._program()
        harness = build_harness(compile_program(program, name="spec"), self.mode)
        for _ in range(40):
            smaller = sorted(_smaller_trials(program, self.finding.trial), key=lambda t: len(str(t)))
            lots = (smaller[at : at + 20] for at in range(0, len(smaller), 20))
            if not any(self._take(judge_built(harness, program, lot).findings) for lot in lots):
                return

    def _case(self):
        trial = self.finding.trial
        notes = [f"{self.finding.kind}; layout {self.layout}, mode {self.mode}"]
        if trial and (trial.rounds > 1 or trial.path):
            notes.append(f"in round {trial.rounds}, at the path {trial.path}")
        lines = [f"// {line}" for line in [*notes, *self.finding.detail.splitlines()[:12]]]
        lines += ["", self.spec.strip(), ""]
        if trial and (expected := expect(self._program(), replace(trial, rounds=1, path=()))):
            status, result, *_ = expected.lines[0]
            call = shlex.join([trial.function, *trial.arguments])
            lines.append(f"// run: {call} => {result or f'fails {status}'}")
        return "\n".join(lines) + "\n"


def _simpler(node):
    if isinstance(node, ir.Clause):
        yield ""
    elif isinstance(node, ir.Pattern):
        yield "_"
        if isinstance(node, ir.OrPattern | ir.Binding):
            yield from (
                part.span.text for part in nodes_of(node) if part.type == node.type and part.span.text
            )
    elif not isinstance(node.type, Arrow):
        yield least_term(node.type)
        inside = (
            part
            for part in nodes_of(node)
            if isinstance(part, ir.Expression) and _mixes(part.type, node.type)
        )
        yield from list(dict.fromkeys(part.span.text for part in inside))[1:5]


def _mixes(one, other):
    return (
        _mixes(one.element, other.element)
        if isinstance(one, Array) and isinstance(other, Array)
        else one == other
    )


def _needed(spec, roots):
    """Only the definitions that the roots mention, however indirectly."""
    definitions = [text.strip() for text in re.split(r"(?m)^(?=[@a-z])", spec) if text.strip()]
    words = [re.findall(r"\w+", re.sub(r"@\w+(\(\w+\))?|\b(type|extern|pure)\b", "", d)) for d in definitions]
    names = [
        {own[0], *(w for w in own if w[0].isupper() and "type " in d)}
        for own, d in zip(words, definitions, strict=True)
    ]
    wanted, kept = set(roots), set()
    while fresh := {index for index, own in enumerate(names) if own & wanted} - kept:
        kept |= fresh
        wanted.update(word for index in fresh for word in words[index])
    return "\n".join(definitions[index] for index in sorted(kept)) + "\n"


def _smaller_trials(program, trial):
    if trial.path:
        yield replace(trial, path=())
    if trial.rounds > 1:
        yield replace(trial, rounds=trial.rounds - 1)
    function = program.functions[trial.function]
    for index, parameter in enumerate(function.parameters):
        if isinstance(type_ := parameter.type, Arrow):
            continue
        text, path = trial.arguments[index], trial.path if index == subject_index(function) else ()
        options = {
            least_term(type_),
            *(format_term(each, type_) for each in _pruned(parse_term(text, type_))),
        }
        for option in sorted(options):
            if len(option) < len(text) and _is_argument(option, type_, path):
                yield replace(
                    trial, arguments=(*trial.arguments[:index], option, *trial.arguments[index + 1 :])
                )


def _is_argument(text, type_, path):
    try:
        value = parse_term(text, type_)
    except BadInput:  # An array has lost an element that it needs.
        return False
    return not path or ((subtree := subtree_at(value, path)) and subtree.constructor.variant is type_)


def _pruned(value):
    """The value with one subterm cut down, or without one element of an array."""
    if isinstance(value, int | float):
        return
    inside = list(parts(value))
    if isinstance(value, Term):
        variant = value.constructor.variant
        yield parse_term(least_term(variant), variant)
        yield from (part for part in subtrees(value) if part.constructor.variant is variant)
    for index, part in enumerate(inside):
        if isinstance(value, list):
            yield inside[:index] + inside[index + 1 :]
        for new in _pruned(part):
            yield rebuilt(value, [*inside[:index], new, *inside[index + 1 :]])
