"""The embedded DSL: typed Python, read from its source, as a second front end to the one checker.

Importing this loads none of the compiler. A function is translated when it is first called.
"""

from rew.dsl.decorators import extern, function, normalize, rewrite
from rew.dsl.definition import translate_type as translate_type
from rew.dsl.scalars import Pure, f32, f64, i8, i16, i32, i64, ptr, u8, u16, u32, u64

__all__ = [
    "Pure", "extern", "f32", "f64", "function", "i8", "i16", "i32", "i64", "normalize", "ptr", "rewrite",
    "u8", "u16", "u32", "u64",
]  # fmt: skip
