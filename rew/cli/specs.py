"""From the SPEC on the command line to a checked program, through the front end that its name calls for."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rew.cli.console import WrongCall, progress, say
from rew.cli.options import Spec
from rew.lang.diagnostics import did_you_mean
from rew.lang.errors import Error, SpecError

if TYPE_CHECKING:
    from rew.lang.check.checker import Checked


def checked(spec: Spec, for_proofs: bool = False) -> Checked:
    with progress(f"checking {spec.path.name}"):
        if spec.path.suffix == ".py":
            from rew.dsl.frontend import check_python_file

            return check_python_file(spec.path, layout=spec.layout, for_proofs=for_proofs)
        from rew.frontend import check_file

        return check_file(spec.path, layout=spec.layout, include=spec.include, for_proofs=for_proofs)


def warnings_of(found: Checked) -> list[str]:
    return [SpecError(found.warnings).render(colour=True)] if found.warnings else []


def checked_aloud(spec: Spec, for_proofs: bool = False) -> Checked:
    found = checked(spec, for_proofs)
    for warnings in warnings_of(found):
        say(warnings)
    return found


def require_function(name: str, known: Collection[str], spec: Spec) -> None:
    if name not in known:
        listed = f"it defines {', '.join(known)}" if 0 < len(known) <= 20 else None
        raise WrongCall(f"{spec.path} has no function `{name}`", did_you_mean(name, known) or listed)


def require_files(linked: Iterable[Path]) -> None:
    for file in linked:
        if not file.is_file():
            raise Error(f"cannot link {file}: there is no such file")
