"""What the checker promises the later passes: a value changes its type only in a `Convert`."""

from rew.lang import program as p
from rew.lang.check.types.storage import excess_of, has_room, least
from rew.lang.flatten import within
from rew.lang.types import Array, Arrow


def assert_exact(program):
    for function in program.definitions.values():
        assert function.body.type == function.result
        for node in p.subexpressions(function.body):
            for part, type_ in _flows(node, program):
                assert part.type == type_ or isinstance(type_, Arrow), node.span.text
                if isinstance(part, p.Pattern):
                    _assert_pattern(part)
            arrays = [part for part in within(node.type) if isinstance(part, Array)]
            assert all(array.capacity != 0 for array in arrays), node.span.text


def _flows(node, program):
    """Each part of a node with the type that it must have."""
    match node:
        case p.Use():
            yield node, node.variable.type
        case p.Construct():
            yield from zip(node.fields, (field.type for field in node.constructor.fields), strict=True)
        case p.Tuple():
            yield from zip(node.items, node.type.items, strict=True)
        case p.Call():
            callee = program.definitions[node.function]
            yield node, callee.result
            yield from zip(node.arguments, (parameter.type for parameter in callee.parameters), strict=True)
        case p.OutsideCall():
            yield node, node.callee.type.result
        case p.If():
            yield from ((branch, node.type) for branch in (node.then, node.otherwise))
        case p.Match() | p.Normalize():
            subject = node.subject if isinstance(node, p.Match) else node.target
            for clause in node.clauses:
                yield from ((clause.pattern, subject.type), (clause.body, node.type))
        case p.ArrayOf():
            assert node.type.fits(len(node.items)) and not excess_of(node.type)
            yield from ((item, node.type.element) for item in node.items)
        case p.Convert():
            assert node.type != node.value.type and least(node.type) == least(node.value.type)
        case p.Comprehension():
            assert node.each.stop or has_room(node.type, node.each.source.type)
            assert not (node.condition and node.type.fixed) and not excess_of(node.type)
            yield from (*_each(node.each), (node.element, node.type.element))
        case p.Loop():
            yield from _each(node.each) if node.each else ()
            yield from ((part, node.type) for part in (node.pattern, node.start, node.next))
        case p.SortBy():
            yield from ((node.array, node.type), (node.pattern, node.type.element))
        case p.Primitive(operator="eq" | "ne" | "lt" | "le" | "gt" | "ge", operands=(left, right)):
            yield right, left.type
        case p.Primitive(operator="index", operands=(array, _)):
            yield node, array.type.element
        case p.Primitive(operator="set" | "push" | "insert_at" | "rank", operands=(array, *_, element)):
            assert node.operator == "rank" or node.type.element == element.type
            yield element, array.type.element
        case p.Primitive(operator="concat" | "slice" | "remove_at", operands=operands):
            assert {o.type.element for o in operands if isinstance(o.type, Array)} == {node.type.element}


def _each(each):
    if each.stop:
        return (each.pattern, each.source.type), (each.stop, each.source.type)
    return ((each.pattern, each.source.type.element),)


def _assert_pattern(pattern):
    inside = []
    match pattern:
        case p.Binding():
            assert pattern.variable.type == pattern.type
            inside = [(pattern.pattern, pattern.type)]
        case p.OrPattern():
            inside = [(alternative, pattern.type) for alternative in pattern.alternatives]
        case p.TuplePattern():
            inside = zip(pattern.items, pattern.type.items, strict=True)
        case p.ConstructorPattern():
            inside = zip(pattern.fields, (field.type for field in pattern.constructor.fields), strict=True)
        case p.ArrayPattern(type=array):
            inside = [(item, array.element) for item in pattern.items]
            inside += [(pattern.rest, Array(array.element, array.capacity, text=array.text))] * bool(
                pattern.rest
            )
    for part, type_ in inside:
        assert part.type == type_, part.span.text
        _assert_pattern(part)
