"""The runtime, compiled once for each host, C compiler and set of flags, and kept in the cache.

A host's C file sets the runtime's hooks and includes `rew_runtime.c`. Whatever is linked with the object
sets the same hooks and includes `rew_runtime.h`, in which the hot paths are inline. The link is static, so
a built module does not depend on this entry, and has the details of its faults to itself.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rew.native.cache import Built, cached
from rew.native.toolchain import Product, Toolchain

_OBJECT = "runtime.o"


@dataclass(frozen=True, slots=True)
class Runtime:
    toolchain: Toolchain
    product: Product
    folder: Path
    native: bool

    def build(self, sources: Sequence[Path], output: Path, flags: Sequence[str] = ()) -> tuple[str, ...]:
        """As `Toolchain.build`, with the runtime's header in reach and its object linked in."""
        flags = ["-iquote", str(self.folder), *flags]
        files = [self.folder / _OBJECT, *sources]
        return self.toolchain.build(self.product, files, output, native=self.native, flags=flags)


def compiled_runtime(host: Path, product: Product, toolchain: Toolchain, *, native: bool = True) -> Runtime:
    def build(folder: Path) -> Built:
        from rew.emit.c.amalgamation import external_runtime

        header, source = external_runtime()
        (folder / "rew_runtime.h").write_text(header, encoding="utf-8")
        (folder / "rew_runtime.c").write_text(source, encoding="utf-8")
        toolchain.compile(product, host, folder / _OBJECT, native=native, flags=["-iquote", str(folder)])
        (folder / "rew_runtime.c").unlink()
        return Built()

    flags = toolchain.optional_flags(native=native)
    entry = cached(["runtime", str(host), product, *toolchain.identity(), *flags], build)
    return Runtime(toolchain, product, entry.folder, native)
