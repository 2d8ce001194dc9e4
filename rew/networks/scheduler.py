"""A network as the scheduler of a function's body: all that the evaluator and the back end know of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rew.networks.network import Network

if TYPE_CHECKING:
    from rew.emit.functions.scope import Code, Scope
    from rew.lang.errors import Fault
    from rew.lang.interpret.evaluator import Schedule
    from rew.lang.interpret.values import Value
    from rew.lang.source import Span
    from rew.paths.plan import ir as plan


class Dataflow(Network):
    """It imports each stage only when that asks, since a checked program is also loaded without either."""

    def evaluated(self, arguments: Sequence[Value], at: Callable[[Span, Fault], Fault]) -> Schedule:
        from rew.networks.evaluation import evaluated

        return evaluated(self, arguments, at)

    def written(self, scope: Scope, step: plan.Schedule) -> Code:
        from rew.networks.emission import written

        return written(self, scope, step)
