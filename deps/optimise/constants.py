"""Marks the definitions that need be computed only once: no parameters, a plain result, and no extern."""

from __future__ import annotations

from dataclasses import replace

from rew.deps.effects import Model
from rew.paths.core.naming import definition_name, kept_name
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Plans, Procedure


def remember_constants(model: Model) -> Model:
    procedures = {
        version: replace(procedure, kind="constant") if _is_constant(procedure, model) else procedure
        for version, procedure in model.procedures.items()
    }
    return Model(Plans(procedures, model.plans.entries), model.cycles, model.summaries)


def _is_constant(procedure: Procedure, model: Model) -> bool:
    """One that makes no call is left to the C compiler."""
    name = procedure.version.routine
    kept = name == kept_name(definition_name(name))
    if not kept and (procedure.parameters or procedure.built or not procedure.results):
        return False
    calls = kept or any(isinstance(item, plan.Call) for item in traverse.items(procedure.body))
    return calls and not model.summaries[procedure.version].calls_out
