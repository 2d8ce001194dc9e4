"""Checking and evaluating specs that are written in a test."""

import pytest

from rew.frontend import check_text
from rew.lang.errors import Fault, SpecError
from rew.lang.interpret.evaluator import evaluate
from rew.lang.interpret.terms import format_term, parse_term

TREE = "type tree = Empty | Node(tree, int, tree)\n"


def evaluated(program, name, *texts, **options):
    """What a call prints, or `fails NAME`. An argument that is not text is passed as it is."""
    function = program.functions[name]
    try:
        pairs = zip(texts, function.parameters, strict=True)
        arguments = [parse_term(text, p.type) if isinstance(text, str) else text for text, p in pairs]
        return format_term(evaluate(program, name, arguments, **options), function.result)
    except Fault as fault:
        return f"fails {fault.name}"


def result_of(spec, *texts, **options):
    """The result of the spec's `f`."""
    return evaluated(check_text(spec).program, "f", *texts, **options)


def type_of(text):
    return check_text(f"{TREE} f (x : {text}) : int = 0").program.functions["f"].parameters[0].type


def errors_of(spec, **options):
    with pytest.raises(SpecError) as raised:
        check_text(spec, **options)
    return [diagnostic for diagnostic in raised.value.diagnostics if diagnostic.severity == "error"]
