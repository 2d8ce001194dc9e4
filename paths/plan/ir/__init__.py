"""The plan: a function as a decision tree over places, the same for every layout.

Plain values are scalars, each assigned once. Trees are never values: they stand at places, and blocks
test, compute, call and rearrange them there.

The files of this folder are one vocabulary, which others import as `plan`.
"""

# ruff: noqa: F403

from rew.paths.plan.ir.arrays import *
from rew.paths.plan.ir.blocks import *
from rew.paths.plan.ir.operands import *
from rew.paths.plan.ir.rearrange import *
from rew.paths.plan.ir.steps import *
