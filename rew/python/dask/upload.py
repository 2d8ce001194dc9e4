"""`rew.upload`."""

from __future__ import annotations

from importlib import import_module
from typing import Any
from uuid import uuid4

from rew.python.calls.function import Function
from rew.python.dask.references import Upload
from rew.python.errors import wrong_type
from rew.python.loading.module import Module
from rew.python.trees.tree import TreeType, tree_type


def upload(client: Any, /, *definitions: object) -> Any:
    """Send a Dask cluster some loaded specs, or tree types and functions of the DSL, once and for all.

    From then on its messages only name them, so trees and tasks are small. Workers that join later get them
    too. Call it again after a change to a class. With an asynchronous client, await the result.
    """
    if not hasattr(client, "register_worker_callbacks"):
        raise wrong_type("the first argument", "a Client of Dask", client)
    dumps, tokenize = import_module("cloudpickle").dumps, import_module("dask.base").tokenize
    owns = [*map(_definition, definitions)]
    uploads = [Upload(uuid4().hex, tokenize(own), dumps(own)) for own in owns]

    async def send() -> None:
        for each, own in zip(uploads, owns, strict=True):
            each.begin(own)
            await client.run_on_scheduler(each.on_scheduler)
            await client.register_worker_callbacks(each.on_worker)
            each.hold(client)

    return client.sync(send)


def _definition(given: Any) -> object:
    if isinstance(given, Module | TreeType | Function):
        return given
    if not isinstance(getattr(given, "__origin__", given), type):
        raise wrong_type("a definition", "a loaded spec, or a class or a function of the DSL", given)
    return tree_type(given)
