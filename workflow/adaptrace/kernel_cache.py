"""Make numba's cache safe for many jobs at once.

numba keeps an entry for each processor and signature, but numbers their files without a lock: two
jobs that save together can leave one's entry pointing at the other's machine code. And jobs that
start together would each compile the same kernels.
"""

import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from adaptrace.locks import locked


@cache
def compile_in_turn() -> None:
    """One process compiles a kernel, while the others wait and then load it."""
    if "numba" not in sys.modules:  # this step has no kernels, and importing it is slow
        return
    from numba.core.compiler_lock import global_compiler_lock  # noqa: PLC0415
    from numba.core.dispatcher import Dispatcher  # noqa: PLC0415

    load_or_compile = Dispatcher.compile

    def in_turn(kernel: Any, signature: Any) -> Any:
        with global_compiler_lock, ExitStack() as stack:
            if folder := kernel.stats.cache_path:
                kernel.targetctx.refresh()  # slow at first, and needs no lock
                name = f"{kernel.py_func.__module__}.{kernel.py_func.__name__}.lock"
                with suppress(OSError):  # in a shared install, the lock may be another user's
                    stack.enter_context(locked(Path(folder, name)))
            return load_or_compile(kernel, signature)

    Dispatcher.compile = in_turn  # type: ignore[method-assign, assignment]
