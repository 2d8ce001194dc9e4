"""The type stubs of a package. They mention only the public names of `rew`, so they serve later releases.

Every class stands at the top level, under its public name if it has one there. A named module is a class
whose attributes are aliases.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from rew.lang.types import U32, Constructor, Product, Type, Variant
from rew.native.interface import Interface, Machine, Parameter, Signature
from rew.python.calls.leaves import is_value, parameter_leaves
from rew.python.loading.classes import field_names, has_class, python_names
from rew.python.loading.members import Family, Member, Scope, scope_of
from rew.python.packages.annotations import IMPORTS, OWN_NAMES, PRELUDE, Annotations, union
from rew.python.packages.contents import BANNER

_STATE_NAMES = ("ticks", "partial", "step", "run", "reset", "new", "many", "each")


def stubs(interface: Interface, is_dsl: bool) -> str:
    return _Stubs(interface, is_dsl).text()


class _Stubs:
    def __init__(self, interface: Interface, is_dsl: bool) -> None:
        self._interface, self._scope = interface, scope_of(interface, is_dsl=is_dsl)
        self._instances: dict[str, list[Constructor]] = {}  # All of one name share a class.
        for variant in interface.variants.values():
            for constructor in variant.constructors:
                if has_class(constructor, is_dsl):
                    self._instances.setdefault(constructor.qualified, []).append(constructor)
        # Inside a class, these would hide what has the same name at the top level.
        self._inner = {name for own in self._instances.values() for name in field_names(own[0])}
        self._inner.update(_STATE_NAMES, _nested_names(self._scope))
        self._taken = {*self._inner, *self._scope.members}
        self._types = Annotations({name: self._fresh(name) for name in OWN_NAMES}, self._base, is_dsl)
        self._classes: dict[str, str] = {}  # by `_key`
        self._aliases: dict[str, str] = {}
        self._definitions: list[str] = []
        for name, member in self._scope.members.items():
            if key := self._key(member):
                self._classes.setdefault(key, name)

    def text(self) -> str:
        of, names = self._types.of, self._types.names
        imports = [f"import {_as('numpy', names['np'])}", f"import {_as('rew', names['rew'])}"]
        for module, listed in IMPORTS.items():
            imports.append(f"from {module} import {', '.join(_as(n, names[n]) for n in listed.split())}")
        families: dict[str, list[Sequence[Constructor]]] = {}
        for own in self._instances.values():
            families.setdefault(own[0].variant.family, []).append(own)
        bases = [*map(self._family, families.values())]
        constructors = [*map(self._constructor, self._instances.values())]
        members = [*self._members(self._scope)]
        aliases = [f"{alias}: {of('TypeAlias')} = {name}" for name, alias in self._aliases.items()]
        parts = "\n".join(imports), PRELUDE.format_map(names).strip(), *bases, *constructors
        return (
            BANNER
            + "\n\n".join(filter(None, (*parts, *aliases, *self._definitions, "\n".join(members))))
            + "\n"
        )

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _private(self, name: str) -> str:
        """A new name. It has one underscore in front, since Python would mangle one with two."""
        return self._fresh(f"_{python_names([f'x{name}'])[0][1:].lstrip('_') or 'x'}")

    def _key(self, member: Member | Scope) -> str | None:
        """That of its class, if it is one."""
        match member:
            case Constructor():
                return f"constructor {member.qualified}"
            case Family(variant):
                return variant.family
            case Variant() if member not in self._interface.storages:
                return member.family
        return None

    def _class(self, member: Member) -> str:
        key = self._key(member)
        assert key
        if key not in self._classes:
            self._classes[key] = self._private(key.removeprefix("constructor "))
        return self._classes[key]

    def _mention(self, member: Member) -> str:
        """A name for its class that holds inside any other."""
        if (name := self._class(member)) in self._inner and name not in self._aliases:
            self._aliases[name] = self._private(name)
        return self._aliases.get(name, name)

    def _base(self, variant: Variant) -> str:
        return self._mention(Family(variant))

    def _family(self, constructors: Sequence[Sequence[Constructor]]) -> str:
        """The values of a type with one constructor all have its fields."""
        heading = f"{self._class(Family(constructors[0][0].variant))}({self._types.of('rew.Adt')})"
        return _class(heading, *(self._fields(constructors[0]) if len(constructors) == 1 else ()))

    def _constructor(self, instances: Sequence[Constructor]) -> str:
        given = [
            (name, union(*(self._types.argument(type_, is_part=True) for type_ in types)))
            for name, types in _field_types(instances)
        ]
        heading = f"{self._class(instances[0])}({self._class(Family(instances[0].variant))})"
        return _class(heading, *self._fields(instances), _method("__init__", given, "None"))

    def _fields(self, instances: Sequence[Constructor]) -> Iterator[str]:
        for name, types in _field_types(instances):
            own = {*map(self._types.field, types)}
            yield f"{name}: {own.pop() if len(own) == 1 else self._types.of('Any')}"

    def _members(self, scope: Scope) -> Iterator[str]:
        of, is_top = self._types.of, scope is self._scope
        for name, member in scope.members.items():
            match member:
                case Scope():
                    yield _class(name, *self._members(member))
                    continue
                case Signature():
                    type_ = self._function(member)
                case Machine():
                    type_ = self._node(member)
                case Variant() if not self._key(member):
                    type_ = self._types.tree(member, "rew.TreeType")
                case _:
                    if not is_top or name != self._class(member):
                        yield f"{name}: {of('TypeAlias')} = {self._mention(member)}"
                    continue
            yield f"{name}: {type_ if is_top else of('ClassVar', type_)}"

    def _define(self, name: str, base: str, *body: str) -> str:
        name = self._private(name)
        self._definitions.append(_class(f"{name}({base})" if base else name, *body))
        return name

    def _function(self, signature: Signature) -> str:
        types, parameters = self._types, signature.parameters
        names = python_names(p.name for p in parameters)
        targets = [leaf.type for p in parameters for leaf in parameter_leaves(p, p.name) if leaf.rewritten]
        trees = [p for p in parameters if isinstance(p.type, Variant) and p.type.is_tree]
        # A target that may be a value is returned if it is one, and else rewritten in place.
        choices = [[not is_value(type_) for type_ in targets]]
        if any(isinstance(type_, Variant) and is_value(type_) and not type_.is_optional for type_ in targets):
            choices.insert(0, [isinstance(type_, Variant) for type_ in targets])

        def given(parameter: Parameter, method: str, is_in_place: bool) -> str:
            type_ = parameter.type
            if parameter.rewritten and len(choices) > 1:
                own = self._target(type_, is_in_place)
                if method == "each" and parameter in trees:
                    return types.listed(own)
                return own if method == "__call__" or is_in_place else union(own, types.listed(own))
            if method == "each" and parameter in trees and (parameter.rewritten or len(trees) == 1):
                return types.several(type_)
            is_shared = method == "many" and parameter in trees and not is_value(type_)
            return types.argument(type_) if method == "__call__" or is_shared else types.column(type_)

        has_trees = any(leaf.tree for p in parameters for leaf in parameter_leaves(p, p.name))
        body = [] if has_trees else [_method("each", [("trees", types.of("Never"))], types.of("Never"))]
        for method in ("__call__", "many", *["each"] * has_trees):
            for in_place in choices:
                listed = [given(p, method, in_place is not choices[-1]) for p in parameters]
                result = (types.result if method == "__call__" else types.results)(
                    signature.without(in_place)
                )
                doc = signature.doc * (method == "__call__")
                body += [f"@{types.of('overload')}"] * (len(choices) > 1)
                body.append(_method(method, zip(names, listed, strict=True), result, doc))
        return self._define(signature.name, types.of("rew.Function"), *body)

    def _target(self, type_: Type, is_in_place: bool) -> str:
        match type_:
            case Variant(is_tree=True):
                return self._types.tree(type_) if is_in_place or not is_value(type_) else self._base(type_)
            case Product():
                return self._types.product(type_, lambda item: self._target(item, is_in_place))
        return self._types.argument(type_)

    def _node(self, machine: Machine) -> str:
        types, of, name = self._types, self._types.of, machine.step.name
        inputs = [*zip(python_names(p.name for p in machine.inputs), machine.inputs, strict=True)]
        outputs = [p.type for p in machine.outputs]
        result = Product(tuple(outputs)) if len(outputs) > 1 else outputs[0] if outputs else None
        ticks = [(n, types.column(p.type)) for n, p in inputs] or [("ticks", types.argument(U32))]
        state = self._define(
            f"{name}_state",
            "",
            f"@{of('property')}\n{_method('ticks', (), of('int'))}",
            f"@{of('property')}\n{_method('partial', (), of('bool'))}",
            _method("step", [(n, types.argument(p.type)) for n, p in inputs], types.result(result)),
            _method("run", ticks, types.results(result)),
            _method("reset", (), "None"),
        )
        limits = [(limit, f"{of('int')} | None = None") for limit in ("limit", "step_limit", "memory_limit")]
        return self._define(name, "", _method("new", [("*", ""), *limits], state, machine.step.doc))


def _nested_names(scope: Scope) -> Iterator[str]:
    for member in scope.members.values():
        if isinstance(member, Scope):
            yield from (*member.members, *_nested_names(member))


def _field_types(instances: Sequence[Constructor]) -> Iterator[tuple[str, list[Type]]]:
    for index, name in enumerate(field_names(instances[0])):
        yield name, [each.fields[index].type for each in instances]


def _as(name: str, alias: str) -> str:
    return name if alias == name else f"{name} as {alias}"


def _class(heading: str, *body: str) -> str:
    return f"class {heading}:\n" + indent("\n".join(body or ["..."]), "    ")


def _method(name: str, parameters: Iterable[tuple[str, str]], result: str, doc: str = "") -> str:
    """`repr` keeps a user's comment a string on one line, whatever it holds."""
    listed = dict(parameters)
    own = python_names(["_self"], taken=listed)[0] if "self" in listed else "self"
    written = [own, *(f"{name}: {type_}" if type_ else name for name, type_ in listed.items())]
    heading = f"def {name}({', '.join(written)}) -> {result}:"
    return f"{heading}\n    {doc!r}" if doc else f"{heading} ..."
