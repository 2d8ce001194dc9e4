"""Parse trees to syntax trees. The cases follow the rules of `grammar.lark`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, TypeVar

from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.namespaces import dotted
from rew.lang.parse.lalr import ParseTree
from rew.lang.parse.lexer import Token, number_value, string_value
from rew.lang.program import Operator
from rew.lang.source import Source, Span

_Node = TypeVar("_Node")

_BINARY: Mapping[str, Operator | Literal["and", "or"]] = {
    "||": "or", "&&": "and",
    "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge",
    "+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod", "++": "concat",
}  # fmt: skip


def too_nested(span: Span) -> SpecError:
    message = f"nesting is deeper than the limit of {limits.NESTING:,} levels"
    return SpecError([Diagnostic(message, span, "move a part into a function")])


class Reader:
    """Reads one definition, and refuses it if it nests too deeply."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._depth = 0
        self._is_reactive = False

    def definition(self, tree: ParseTree, doc: str) -> syntax.Definition | syntax.Use:
        parts: list[Any] = tree.children
        attributes = tuple(map(self._attribute, parts[0].children))
        match tree.name, parts[1:]:
            case "variant", [name, variables, *listed]:
                constructors = tuple(map(self._constructor, listed))
                return syntax.Variant(self._name(name), constructors, attributes, self._names(variables))
            case "function", [name, variables, listed, result, body]:
                parameters = None if listed is None else self._parameters(listed)
                head = self._name(name), parameters, self._type(result)
                return syntax.Function(*head, self._expression(body), attributes, doc, self._names(variables))
            case "node", [name, inputs, outputs, *listed]:
                self._is_reactive = True
                ports = self._parameters(inputs), self._parameters(outputs)
                equations = tuple(map(self._equation, listed))
                return syntax.ReactiveNode(self._name(name), *ports, equations, attributes, doc)
            case "network", [name, variables, inputs, outputs, block]:
                ports = self._parameters(inputs), self._parameters(outputs)
                body = self._block(block)
                return syntax.Network(self._name(name), *ports, body, attributes, doc, self._names(variables))
            case _ if attributes:
                message = f"`@{attributes[0].name}` cannot stand before this `{tree.name}`"
                hint = "`@layout` goes before a variant, `@inplace`, `@atomic` and `@total` before a function"
                raise SpecError([Diagnostic(message, attributes[0].span, hint)])
            case "alias", [name, variables, type_]:
                return syntax.Alias(self._name(name), self._type(type_), self._names(variables))
            case "extern", [pure, name, type_]:
                return syntax.Extern(self._name(name), self._type(type_), pure is not None)
            case "use", [module, name, *replacements]:
                pairs = (replacement.children for replacement in replacements)
                aliases = tuple(syntax.Alias(self._name(alias), self._type(type_)) for alias, type_ in pairs)
                return syntax.Use(self._name(module), aliases, name and self._name(name))
        raise AssertionError(tree.name)

    def _attribute(self, tree: ParseTree) -> syntax.Attribute:
        name, argument = tree.children
        return syntax.Attribute(self._span(tree), name.text, argument and self._name(argument))

    def _parameters(self, tree: ParseTree) -> tuple[syntax.Parameter, ...]:
        pairs = (parameter.children for parameter in tree.children)
        return tuple(syntax.Parameter(self._name(name), self._type(type_)) for name, type_ in pairs)

    def _equation(self, tree: ParseTree) -> syntax.Equation:
        pattern, type_, value = tree.children
        left = self._pattern(pattern), type_ and self._type(type_)
        return syntax.Equation(self._span(tree), *left, self._expression(value))

    def _block(self, tree: ParseTree | None) -> tuple[syntax.Statement, ...]:
        statements = [] if tree is None else tree.children if tree.name == "block" else [tree]
        return self._nested(self._statement, statements)

    def _statement(self, tree: ParseTree) -> syntax.Statement:
        span = self._span(tree)
        match tree.name, tree.children:
            case "streams", _:
                return syntax.Streams(span, self._parameters(tree))
            case "task", [*listed, value]:
                names = (self._name(*output.children) for output in listed)
                outputs = tuple(syntax.Wildcard(name.span) if name.text == "_" else name for name in names)
                return syntax.Task(span, outputs, self._expression(value))
            case "repetition", [each, block]:
                return syntax.Repetition(span, self._each(each), self._block(block))
            case "choice", [condition, then, otherwise]:
                blocks = self._block(then), self._block(otherwise)
                return syntax.Choice(span, self._expression(condition), *blocks)
        raise AssertionError(tree.name)

    def _constructor(self, tree: ParseTree) -> syntax.Constructor:
        name, *fields = tree.children
        return syntax.Constructor(self._name(name), tuple(map(self._field, fields)))

    def _field(self, tree: ParseTree) -> syntax.Field:
        *names, type_ = tree.children
        return syntax.Field(self._name(names[0]) if names else None, self._type(type_))

    def _type(self, tree: ParseTree) -> syntax.Type:
        span = self._span(tree)
        match tree.name, tree.children:
            case "type_name", tokens:
                return self._name(*tokens)
            case "applied_type", [name, *arguments]:
                return syntax.AppliedType(
                    span, self._name(*name.children), self._nested(self._type, arguments)
                )
            case "tuple_type", items:
                types = self._nested(self._type, items)
                return types[0] if len(types) == 1 else syntax.TupleType(span, types)
            case "vector_type", [element]:
                return syntax.ArrayType(span, self._nested(self._type, [element])[0])
            case "array_type", [element, up_to, count]:
                (capacity,) = self._operands([count])
                capacity = dotted(capacity) or capacity
                if not isinstance(capacity, syntax.Constant | syntax.Name):
                    message = "the count in an array's type is a literal or the name of a constant"
                    hint = "give it a name, as in `size : int = 2 * order + 1`"
                    raise SpecError([Diagnostic(message, capacity.span, hint)])
                return syntax.ArrayType(span, self._nested(self._type, [element])[0], capacity, not up_to)
            case _, [*pure, domain, result]:
                listed = domain.children if domain.name == "tuple_type" else [domain]
                *parameters, result = self._nested(self._type, [*listed, result])
                return syntax.ArrowType(span, tuple(parameters), result, bool(pure))
        raise AssertionError(tree.name)

    def _pattern(self, tree: ParseTree) -> syntax.Pattern:
        span = self._span(tree)
        match tree.name, tree.children:
            case "wildcard", _:
                return syntax.Wildcard(span)
            case "negative_number", [number]:
                return _negated(span, number_value(number.text))
            case "as_pattern", [pattern, name]:
                return syntax.AsPattern(span, self._nested(self._pattern, [pattern])[0], self._name(name))
            case "pattern", alternatives:
                return _either(span, self._nested(self._pattern, alternatives))
            case "constructor_pattern", [name, *fields]:
                fields, labels = self._labelled(fields)
                patterns = self._nested(self._pattern, fields)
                return syntax.ConstructorPattern(span, self._name(*name.children), patterns, labels)
            case "tuple_pattern", items:
                patterns = self._nested(self._pattern, items)
                return patterns[0] if len(patterns) == 1 else syntax.TuplePattern(span, patterns)
            case "array_pattern", [*items, ParseTree(name="rest") as rest]:
                return syntax.ArrayPattern(span, self._nested(self._pattern, items), self._rest(rest))
            case "array_pattern", items:
                return syntax.ArrayPattern(span, self._nested(self._pattern, items))
        return self._leaf(tree)

    def _rest(self, tree: ParseTree) -> syntax.Pattern:
        _, name = tree.children
        return self._name(name) if name and name.text != "_" else syntax.Wildcard(self._span(tree))

    def _expression(self, tree: ParseTree) -> syntax.Expression:
        span = self._span(tree)
        match tree.name, tree.children:
            case "binary", [left, symbol, right]:
                return syntax.Operation(
                    span, _BINARY[symbol.text], symbol.text, self._operands([left, right])
                )
            case "prefix", [Token(text="-"), operand]:
                # The least integer of a type is a literal though its negation is not. `-0` stays an
                # operation, since it is not zero if its context makes it a float.
                if operand.name == "number" and (value := number_value(operand.children[0].text)):
                    return _negated(span, value)
                return syntax.Operation(span, "neg", "-", self._operands([operand]))
            case "prefix", [_, operand]:
                return syntax.Operation(span, "not", "!", self._operands([operand]))
            case "if", parts:
                return syntax.If(span, *self._operands(parts))
            case "let", [bound, *parts]:
                pattern, (subject, body) = self._pattern(bound), self._operands(parts)
                return syntax.Match(span, "let", subject, (syntax.Clause(pattern.span, pattern, None, body),))
            case "match", [keyword, subject, *clauses]:
                (subject,) = self._operands([subject])
                return syntax.Match(span, keyword.text, subject, self._nested(self._clause, clauses))
            case "fail", [message]:
                return syntax.Fail(span, string_value(message.text) if message else "")
            case "call", [name, *arguments]:
                return syntax.Call(span, self._name(name), self._operands(arguments))
            case "select", [value, name]:
                return syntax.Select(span, self._operands([value])[0], name.text)
            case "qualified_call", [module, name, *arguments]:
                return syntax.Call(span, self._qualified(module, name), self._operands(arguments))
            case "index", parts:
                return syntax.Operation(span, "index", "[]", self._operands(parts))
            case "slice", [array, start, _, stop]:
                return syntax.Operation(span, "slice", "[]", self._operands([array, start, stop]))
            case "array", parts:
                return syntax.ArrayOf(span, self._operands(parts))
            case "comprehension", [element, each, condition]:
                element, condition = self._operands([element])[0], self._optional(condition)
                return syntax.Comprehension(span, self._each(each), condition, element)
            case "loop", [each, pattern, *parts]:
                start, next_ = self._operands(parts)
                return syntax.Loop(span, self._each(each), self._pattern(pattern), start, None, next_)
            case "lambda", [pattern, body]:
                return syntax.Lambda(span, self._pattern(pattern), *self._operands([body]))
            case "lambda", [body]:
                return syntax.Lambda(span, syntax.TuplePattern(span, ()), *self._operands([body]))
            case "construct", [name, *fields]:
                return self._construct(span, self._name(name), fields)
            case "qualified_construct", [module, name, *fields]:
                return self._construct(span, self._qualified(module, name), fields)
            case "update", [value, *fields]:
                fields, labels = self._labelled(fields)
                return syntax.Update(span, self._operands([value])[0], labels, self._operands(fields))
            case "tuple", parts:
                items = self._operands(parts)
                return items[0] if len(items) == 1 else syntax.Tuple(span, items)
            case "fby" | "when" | "merge" | "restart", _:
                return self._over_ticks(tree)
        return self._leaf(tree)

    def _over_ticks(self, tree: ParseTree) -> syntax.Expression:
        span = self._span(tree)
        if not self._is_reactive:
            hint = (
                "a guard stands before the arrow: `| pattern when guard -> e`"
                if tree.name == "when"
                else None
            )
            raise SpecError([Diagnostic(f"this `{tree.name}` can stand only in a `node`", span, hint)])
        if tree.name == "merge":
            variable, *arms = tree.children
            return syntax.Merge(span, self._name(variable), self._nested(self._clause, arms))
        left, right = self._operands(tree.children)
        if tree.name == "fby":
            return syntax.Fby(span, left, right)
        if tree.name == "when":
            return _sampled(span, left, right)
        if not isinstance(left, syntax.Call):
            message = "`restart` takes a call of a node, as in `restart count(x) every c`"
            raise SpecError([Diagnostic(message, left.span)])
        return syntax.Restart(span, left, right)

    def _construct(self, span: Span, name: syntax.Name, written: Sequence[ParseTree]) -> syntax.Construct:
        fields, labels = self._labelled(written)
        return syntax.Construct(span, name, self._operands(fields), labels)

    def _labelled(self, trees: Sequence[ParseTree]) -> tuple[list[ParseTree], tuple[syntax.Name, ...]]:
        """Fields without their names, and the names."""
        fields, labels = [], []
        for tree in trees:
            if tree.name == "labelled":
                labels.append(self._name(tree.children[0]))
            elif labels:
                message = "a field without a name cannot follow one with a name"
                raise SpecError([Diagnostic(message, self._span(tree))])
            fields.append(tree.children[1] if labels else tree)
        return fields, tuple(labels)

    def _qualified(self, tree: ParseTree, last: Token) -> syntax.Name:
        module, name = dotted(self._operands([tree])[0]), self._name(last)
        if module is None:
            hint = f"a value has no methods; write `{name.text}(x, ...)`" if last.kind == "word" else None
            raise SpecError(
                [Diagnostic(f"only a module's name can stand before `.{name.text}`", name.span, hint)]
            )
        return syntax.Name(Span(self._source, tree.start, last.end), f"{module.text}.{name.text}")

    def _clause(self, tree: ParseTree) -> syntax.Clause:
        pattern, guard, body = tree.children
        guard = None if guard is None else self._expression(guard)
        return syntax.Clause(self._span(tree), self._pattern(pattern), guard, self._expression(body))

    def _each(self, tree: ParseTree) -> syntax.Each:
        pattern, source, _, stop = tree.children
        return syntax.Each(self._pattern(pattern), self._operands([source])[0], self._optional(stop))

    def _optional(self, tree: ParseTree | None) -> syntax.Expression | None:
        return None if tree is None else self._operands([tree])[0]

    def _leaf(self, tree: ParseTree) -> syntax.Name | syntax.Constant | syntax.Text:
        (token,) = tree.children
        if tree.name == "name":
            return self._name(token)
        if tree.name == "text":
            return syntax.Text(self._span(tree), string_value(token.text).encode())
        value = token.text == "true" if tree.name == "boolean" else number_value(token.text)
        return syntax.Constant(self._span(tree), value)

    def _operands(self, trees: Sequence[ParseTree]) -> tuple[syntax.Expression, ...]:
        return self._nested(self._expression, trees)

    def _nested(self, read: Callable[[ParseTree], _Node], trees: Sequence[ParseTree]) -> tuple[_Node, ...]:
        if trees and self._depth == limits.NESTING:
            raise too_nested(self._span(trees[0]))
        self._depth += 1
        nodes = [read(tree) for tree in trees]
        self._depth -= 1
        return tuple(nodes)

    def _name(self, *tokens: Token) -> syntax.Name:
        span = Span(self._source, tokens[0].start, tokens[-1].end)
        return syntax.Name(span, ".".join(token.text for token in tokens))

    def _names(self, tree: ParseTree) -> tuple[syntax.Name, ...]:
        return tuple(map(self._name, tree.children))

    def _span(self, tree: ParseTree) -> Span:
        return Span(self._source, tree.start, tree.end)


def _negated(span: Span, value: int | Decimal) -> syntax.Constant:
    if isinstance(value, int):
        return syntax.Constant(span, -value)
    return syntax.Constant(span, value if value.is_nan() else value.copy_negate())


def _sampled(span: Span, value: syntax.Expression, condition: syntax.Expression) -> syntax.When:
    match condition:
        case syntax.Name():
            return syntax.When(span, value, condition, syntax.Constant(condition.span, True))
        case syntax.Operation(operator="not", operands=[syntax.Name() as variable]):
            return syntax.When(span, value, variable, syntax.Constant(condition.span, False))
        case syntax.Construct(name=name, fields=[syntax.Name() as variable], labels=[]):
            return syntax.When(span, value, variable, syntax.ConstructorPattern(name.span, name, ()))
    message = "a clock is written `when c`, `when !c` or `when Fast(mode)`, with a variable"
    hint = "give the condition an equation of its own, or put `e when c` in parentheses"
    raise SpecError([Diagnostic(message, condition.span, hint)])


def _either(span: Span, alternatives: tuple[syntax.Pattern, ...]) -> syntax.Pattern:
    """`p | q as x` names the whole, unless `p` binds `x` too."""
    *others, last = alternatives
    if isinstance(last, syntax.AsPattern) and not _binds(others[0], last.name.text):
        return syntax.AsPattern(span, _either(span, (*others, last.pattern)), last.name)
    return syntax.OrPattern(span, alternatives)


def _binds(pattern: syntax.Pattern, name: str) -> bool:
    pending = [pattern]
    while pending:
        match pending.pop():
            case syntax.Name(text=text) if text == name:
                return True
            case syntax.AsPattern(pattern=inner, name=whole):
                pending += inner, whole
            case (
                syntax.ConstructorPattern(fields=parts)
                | syntax.TuplePattern(items=parts)
                | syntax.OrPattern(alternatives=parts)
            ):
                pending += parts
            case syntax.ArrayPattern(items=parts, rest=rest):
                pending += filter(None, (*parts, rest))
    return False
