"""The public C functions of a definition: the call itself, `_at`, `_many` and `_each`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import cgen

from rew.emit.api.entry_points import EntryPoints
from rew.emit.api.naming import Api, Form, is_fixed
from rew.emit.api.prototypes import Callback, Elements, Output, Plain, Prototype, Tree, Value
from rew.emit.c.declarations import Routine, declare, enclosed, pointer_to, statements, when
from rew.lang.records import record
from rew.lang.types import Array


def wrapper_names(api: Api, prototype: Prototype) -> dict[Form, str]:
    """The forms that make sense for a definition, with their names."""
    function, forms = prototype.function, list[Form]([""])
    one_subject = prototype.subject and sum(tree.written for tree in prototype.given) <= 1
    varying = any(isinstance(v, Elements) or (isinstance(v, Plain) and v.cells) for v in prototype.parameters)
    if one_subject:
        forms.append("_at")
    if varying and not prototype.built:
        forms.append("_many")
    if one_subject and not prototype.built:
        forms.append("_each")

    def name(form: Form) -> str:
        what = f"the `{form}` form of `{function.name}`" if form else f"the definition `{function.name}`"
        return api.names.promised(function.name + form, what, function.span)

    return {form: name(form) for form in forms}


def wrappers(
    api: Api, prototype: Prototype, points: EntryPoints, names: Mapping[Form, str]
) -> Iterator[Routine]:
    for form, name in names.items():
        match form:
            case "" | "_at":
                yield call(api, prototype, points, name, at=form == "_at")
            case "_many":
                yield _many(api, prototype, points, name)
            case "_each":
                yield _each(api, prototype, points, name)


def declared(api: Api, value: Value) -> list[str]:
    match value:
        case Tree(name, type_):
            return [declare(pointer_to(api.type(type_), const=not value.written), name)]
        case Plain(name, type_):
            return [declare(api.type(type_), name)]
        case Elements(name):
            elements = declare(pointer_to(api.element(value.row), const=True), name)
            return [elements, *(f"size_t {size}" for size in value.sizes)]
        case Callback():
            return value.declarations


def declared_results(api: Api, prototype: Prototype, *, many: bool = False) -> Iterator[str]:
    for value in prototype.results:
        type_ = api.element(value.type) if is_fixed(value.type) else api.type(value.type)
        yield declare(pointer_to(type_), value.name)
        if many and isinstance(value, Output) and value.offsets:
            yield f"size_t *{value.offsets}"


def _unused(values: tuple[Value | Output, ...]) -> list[cgen.Generable]:
    """A type with one constructor and no fields has nothing to pass on."""
    return statements(*(f"(void){v.name}" for v in values if isinstance(v, Plain) and not v.cells))


def _summary(prototype: Prototype) -> str:
    function = prototype.function
    listed = ", ".join(f"{parameter.name} : {parameter.type}" for parameter in function.parameters)
    lines = [f"{function.name} {f'({listed}) ' if listed else ''}: {function.result}", function.doc]
    if function.target:
        lines.append(f"Rewrites `{function.target.name}` in place.")
    if prototype.built:
        lines.append("A tree for a result must be initialised, and its term is replaced.")
    return "\n".join(line for line in lines if line)


def call(api: Api, prototype: Prototype, points: EntryPoints, name: str, *, at: bool = False) -> Routine:
    parameters, arguments = [], ["&cx"]
    for value in prototype.parameters:
        parameters += declared(api, value)
        match value:
            case Tree():
                placed = at and value is prototype.subject
                parameters += ["rew_pos position"] if placed else []
                position = "rew_given(position)" if api.stores[value.type].counted else "position"
                arguments += [f"&{value.name}->rew", position if placed else "REW_ROOT"]
            case Plain():
                arguments += (path for _, path in api.flattened(value.type, value.name))
            case Elements():
                arguments += [value.name, *value.sizes]
            case Callback():
                arguments += [value.name, value.context]

    body, stores, scalars = _unused(prototype.parameters), list[cgen.Generable](), list[str]()
    for result in prototype.results:
        kept = f"rew_out{len(stores)}"
        match result:
            case Tree():
                arguments.append(f"&{result.name}->rew")
            case Output(is_vector=True):
                body += statements(f"rew_link {kept} = rew_exchange_result({result.name}, NULL)")
                arguments.append(f"&{kept}")
                stores += statements(f"rew_set_result({result.name}, {kept})")
            case Output():
                arguments.append(result.name)
            case Plain():
                body += statements(declare(api.type(result.type), kept), f"rew_clear(&{kept}, sizeof {kept})")
                for cell, address in api.addresses(result.type, kept):
                    (arguments if isinstance(cell, Array) else scalars).append(address)
                stores.append(when(f"status == REW_OK && {result.name}", f"*{result.name} = {kept}"))
    arguments += scalars
    body += statements(
        "rew_call cx", "rew_call_open(&cx, REW_HOST)", *["rew_account_open()"] * points.charges
    )
    body += statements(f"rew_status status = {points.checked}({', '.join(arguments)})")
    body += [*stores, cgen.Statement("return rew_reported(status)")]
    doc = "The same on the subterm at a position." if at else _summary(prototype)
    return Routine(doc, "rew_status", name, [*parameters, *declared_results(api, prototype)], body)


def _shared_columns(api: Api, value: Value) -> list[str]:
    """The columns of an argument that is the same for every call."""
    match value:
        case Tree(name):
            return [f"rew_column_of(&{name}->rew, 0, REW_ROOT)"]
        case Plain(name, type_):
            return [f"rew_column_of({address}, 0, 0)" for _, address in api.addresses(type_, name)]
        case Elements():
            return [_rows_column(value, "0")]
        case Callback(name, _, context):
            return [f"rew_function_column((void (*)(void)){name}, {context})"]


def _rows_column(value: Elements, step: str) -> str:
    maker = "rew_matrix_column" if value.width else "rew_column_of"
    return f"{maker}({value.name}, {step}, {', '.join(value.sizes)})"


def _array_columns(api: Api, value: Plain) -> list[str]:
    """The columns of an array with a value for each call."""
    offsets = (
        f"offsetof({api.type(value.type)}, {path[1:]})" if path else "0" for path in api.paths(value.type)
    )
    return [f"rew_member_column({value.name}, sizeof *{value.name}, {offset})" for offset in offsets]


def _batch_body(
    api: Api, prototype: Prototype, points: EntryPoints, columns: list[str], run: str
) -> list[cgen.Generable]:
    given, scalars = len(columns), list[str]()
    ragged_results, before, after = list[str](), list[str](), list[str]()
    for value in prototype.results:
        match value:
            case Plain():
                for (cell, _), column in zip(value.cells, _array_columns(api, value), strict=True):
                    (columns if isinstance(cell, Array) else scalars).append(column)
            case Output(name, _, str() as offsets):
                ragged, old = f"rew_ragged_{name}", f"rew_old_{name}"
                ragged_results.append(f"rew_ragged {ragged}")
                columns.append(f"rew_ragged_column(&{ragged}, {offsets}, n)")
                taken = f"rew_exchange_result({name}, NULL)"
                before.append(f"rew_link {old} = rew_gather_into(&{ragged}, {taken}, columns, {given})")
                after += f"rew_drop_result({old})", f"rew_set_result({name}, {ragged}.values)"
            case Output():
                columns.append(f"rew_column_of({value.name}, {record(value.type).size}, 0)")
    columns += scalars
    ending = [*before, f"rew_status status = {run}", *after, "return status"] if after else [f"return {run}"]
    return [
        *statements(*ragged_results),
        *_unused(prototype.parameters + prototype.results),
        cgen.Statement(f"static const rew_batch rew_calls = {points.batch}"),
        enclosed("const rew_column columns[] =", (cgen.Line(f"{column},") for column in columns), ""),
        *statements(*ending),
    ]


def _many(api: Api, prototype: Prototype, points: EntryPoints, name: str) -> Routine:
    parameters = [*(text for tree in prototype.given for text in declared(api, tree)), "size_t n"]
    columns = []
    for value in prototype.parameters:
        match value:
            case Plain():
                parameters.append(declare(pointer_to(api.type(value.type), const=True), value.name))
                columns += _array_columns(api, value)
            case Elements(rows, offsets=str() as offsets):
                parameters += [f"const char *{rows}", f"const size_t *{offsets}"]
                columns.append(f"rew_rows_column({rows}, 1, {offsets})")
            case Elements():
                parameters += declared(api, value)
                columns.append(_rows_column(value, " * ".join([*value.sizes, f"sizeof *{value.name}"])))
            case Tree() | Callback():
                parameters += value.declarations if isinstance(value, Callback) else []
                columns += _shared_columns(api, value)
    parameters += [*declared_results(api, prototype, many=True), "size_t *done"]
    body = _batch_body(api, prototype, points, columns, "rew_many(&rew_calls, columns, n, done)")
    doc = "One call for each of `n` elements, up to the first fault. `done` gets how many succeeded."
    return Routine(doc, "rew_status", name, parameters, body)


def _each(api: Api, prototype: Prototype, points: EntryPoints, name: str) -> Routine:
    subject = prototype.subject
    assert subject
    parameters, columns = [*declared(api, subject), "size_t n"], []
    for value in prototype.parameters:
        if value is subject:
            columns.append(f"rew_column_of({subject.name}, sizeof *{subject.name}, REW_ROOT)")
        else:
            parameters += declared(api, value)
            columns += _shared_columns(api, value)
    parameters += [*declared_results(api, prototype, many=True), "rew_status *statuses"]
    body = _batch_body(api, prototype, points, columns, "rew_each(&rew_calls, columns, NULL, n, statuses)")
    doc = f"One call for each of the `n` trees at `{subject.name}`. It returns the first fault."
    return Routine(doc, "rew_status", name, parameters, body)
