"""Finds libtomogauge, and calls it."""

from __future__ import annotations

import ctypes
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_void_p
from pathlib import Path
from typing import Any

from ._version import VERSION


class Error(Exception):
    """A failure, with its cause and its remedy."""


def _places() -> Iterator[str]:
    if "TOMOGAUGE_LIBRARY" in os.environ:
        yield os.environ["TOMOGAUGE_LIBRARY"]
        return
    package = Path(__file__).resolve().parent
    if (package / "library.txt").exists():
        yield str(package / (package / "library.txt").read_text().strip())
    name = f"libtomogauge.so.{VERSION.split('.')[0]}"
    program = shutil.which("tomogauge")
    if program:
        for pattern in (f"lib*/{name}", f"lib/*/{name}"):
            yield from map(str, Path(program).resolve().parent.parent.glob(pattern))
    yield name


@contextmanager
def _short_spins() -> Iterator[None]:
    """An idle OpenMP thread spins for milliseconds, which on a busy host doubles a job's time.

    The runtime reads its settings once, when it is loaded. These are the command's.
    """
    if "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ:
        yield
        return
    os.environ["GOMP_SPINCOUNT"] = "2000"
    try:
        yield
    finally:
        del os.environ["GOMP_SPINCOUNT"]


def _load() -> ctypes.CDLL:
    reasons = []
    for place in _places():
        try:
            found = ctypes.CDLL(place)
        except OSError as error:
            reasons.append(str(error))
            continue
        found.tg_version.restype = c_char_p
        if found.tg_version().decode() == VERSION:
            return found
        reasons.append(f"{place} is release {found.tg_version().decode()}")
    raise ImportError(
        f"libtomogauge {VERSION} cannot be loaded ({'; '.join(reasons)}); install Tomogauge, "
        "or set TOMOGAUGE_LIBRARY to the library's file"
    )


with _short_spins():
    library = _load()


def call(name: str, *arguments: Any, returns: Any = None) -> Any:
    """Calls a function. Arguments are ctypes objects, bytes, None or a C int."""
    function = getattr(library, name)
    function.restype = returns
    return function(*arguments)


def check(name: str, *arguments: Any) -> None:
    """Calls a function that returns a tg_status."""
    if call(name, *arguments, returns=ctypes.c_int):
        raise Error(os.fsdecode(call("tg_last_error", returns=c_char_p)))


def call_for_json(name: str, *arguments: Any) -> dict[str, Any]:
    text = c_void_p(call(name, *arguments, returns=c_void_p))
    try:
        parsed: dict[str, Any] = json.loads(ctypes.string_at(text))
    finally:
        call("tg_text_free", text)
    return parsed


class Handle:
    """An object of the library's, which is freed with this."""

    def __init__(self, free: str, address: int | None = None, borrows: object = None) -> None:
        self._as_parameter_ = c_void_p(address)
        self._free = getattr(library, free)
        self._borrows = borrows

    @classmethod
    def made_by(cls, name: str, *arguments: Any, free: str, borrows: object = None) -> Handle:
        """From a function whose first argument gets the object."""
        made = cls(free, borrows=borrows)
        check(name, ctypes.byref(made._as_parameter_), *arguments)
        return made

    @property
    def address(self) -> int:
        return self._as_parameter_.value or 0

    def close(self) -> None:
        if self._as_parameter_:
            self._free(self._as_parameter_)
            self._as_parameter_ = c_void_p()

    __del__ = close

    def __enter__(self) -> Handle:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def input_guard() -> Handle:
    """While it lives, no output replaces a file that was read."""
    return Handle("tg_input_guard_free", call("tg_input_guard_new", returns=c_void_p))
