"""Building and running C programs against generated modules, cached by their text."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

from rew.frontend import check_text
from rew.native.cache import Built, cached
from rew.native.toolchain import BuildError, Toolchain, find_toolchain

STRICT = ("-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror")
SANITIZED = ("-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")


def module_of(spec, name="spec", layout="bfs", **options):
    from rew.compiler import compile_program

    return compile_program(check_text(spec, f"{name}.rew", layout=layout).program, name=name, **options)


def module_files(spec, name="spec", layout="bfs", **options):
    """The files that `rewc` writes for the text of a spec, by name."""
    return files_of(module_of(spec, name, layout, **options))


def files_of(module):
    name = module.name
    return {f"{name}.h": module.header} | ({f"{name}.c": module.source} if module.source else {})


def internals(module):
    """A whole module as one text, reflection included, without the runtime."""
    return module.interface + module.externs + module.functions + module.wrappers + module.reflection


def with_internals(module, *users):
    """The same, with all of the runtime that it and `users` name."""
    from rew.emit.c.amalgamation import public_header, runtime_for

    return public_header() + runtime_for("".join([internals(module), *users])) + internals(module)


def shared_runtime(hooks, flags, compiler=None):
    """The flags with which a program finds `rew_runtime.h`, and links a runtime that is compiled only once,
    below `hooks`. Under the sanitizers, that is two thirds of a build's time."""
    from rew.emit.c.amalgamation import external_runtime

    toolchain = Toolchain((compiler,) if compiler else find_toolchain().compiler, tuple(flags))

    def compile_(folder):
        header, source = external_runtime()
        (folder / "rew_runtime.h").write_text(header, encoding="utf-8")
        (folder / "runtime.c").write_text(hooks + source, encoding="utf-8")
        toolchain.compile("program", folder / "runtime.c", folder / "runtime.o")
        return Built()

    folder = cached(["test runtime", hooks, *toolchain.identity()], compile_).folder
    return *flags, f"-I{folder}", str(folder / "runtime.o")


def build(files, sources=None, flags=("-O0",), compiler=None):
    """The program made of `files`, a mapping from names to text. By default every .c file is compiled."""
    toolchain = Toolchain((compiler,) if compiler else find_toolchain().compiler, tuple(flags))
    sources = sources or [name for name in files if name.endswith(".c")]

    def compile_(folder):
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        toolchain.build("program", [folder / name for name in sources], folder / "program")
        return Built()

    key = ["test", *sources, *(part for file in files.items() for part in file), *toolchain.identity()]
    return cached(key, compile_).folder / "program"


def output_of(program, *words, stdin="", **variables):
    """What a program prints. It must succeed."""
    command, environment = [program, *map(str, words)], os.environ | variables
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, timeout=300)
    assert done.returncode == 0, f"status {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr[:6000]}"
    return done.stdout


@cache
def works(flags, compiler=None):
    """Whether programs built with these flags run here."""
    if compiler and not shutil.which(compiler):
        return False
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "probe.c"), Path(folder, "probe")
        source.write_text("int main(void) { return 0; }\n")
        try:
            Toolchain((compiler,) if compiler else find_toolchain().compiler, flags).build(
                "program", [source], program
            )
        except BuildError:
            return False
        return subprocess.run([program], capture_output=True).returncode == 0


def require(flags=(), compiler=None):
    """Skip the test on a machine that lacks this compiler, or these flags' runtime."""
    if not works(tuple(flags), compiler):
        pytest.skip(f"needs {compiler or 'a C compiler'} {' '.join(flags)}")
