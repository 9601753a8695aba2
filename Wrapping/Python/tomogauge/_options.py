"""Keyword arguments, as text for the library's tables of options."""

from __future__ import annotations

import ctypes
import itertools
import os
from collections.abc import Iterable, Mapping
from ctypes import c_char_p, c_void_p
from typing import Any, Callable, TypeVar

import numpy as np

from ._library import Error, Handle, call, check

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Option(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("value", c_char_p),
        ("help", c_char_p),
        ("kind", ctypes.c_int),
        ("repeats", ctypes.c_bool),
    ]


def _is_list(value: Any) -> bool:
    is_text = isinstance(value, (str, bytes))
    return isinstance(value, Iterable) and not is_text and getattr(value, "ndim", 1) > 0


def _text(value: Any) -> bytes:
    if _is_list(value):
        return b",".join(_text(part) for part in value)
    return encoded(value if isinstance(value, (bytes, os.PathLike)) else str(value))


def encoded(text: str | bytes | os.PathLike[Any]) -> bytes:
    found: bytes = os.fsencode(text)
    if b"\0" in found:
        raise Error(f"{text!r} has a null character; remove it")
    return found


class Settings(Handle):
    """The structs of some tables, and of the readers', by the tables' names."""

    def __init__(self, *tables: str) -> None:
        super().__init__("tg_settings_free", call("tg_settings_new", returns=c_void_p))
        self._structs = {}
        for name in (*tables, "read"):
            table = c_void_p(call(f"tg_{name}_option_table", returns=c_void_p))
            self._structs[name] = c_void_p(call("tg_settings_add", self, table, returns=c_void_p))

    def __getitem__(self, table: str) -> c_void_p:
        return self._structs[table]

    def options(self) -> dict[str, _Option]:
        found = (
            call("tg_settings_option", self, ctypes.c_size_t(i), returns=ctypes.POINTER(_Option))
            for i in itertools.count()
        )
        return {
            each[0].name.decode().replace("-", "_"): each[0]
            for each in itertools.takewhile(bool, found)
        }

    def apply(self, given: Mapping[str, Any]) -> Settings:
        known = self.options() if given else {}
        for name, value in given.items():
            if name not in known:
                raise Error(f"there is no option '{name}'; give one of {', '.join(sorted(known))}")
            for text in self._texts(known[name], name, value):
                check("tg_settings_set", self, name.encode(), text)
        check("tg_settings_apply", self)
        return self

    @staticmethod
    def _texts(option: _Option, name: str, value: Any) -> list[bytes]:
        if value is None:
            return []
        if not option.value:
            if not isinstance(value, (int, np.bool_)):
                raise Error(f"`{name}` takes True or False, not {value!r}")
            return [b""] if value else []
        if option.repeats and isinstance(value, Mapping):
            return [_text(key) + b"=" + _text(each) for key, each in value.items()]
        return [_text(each) for each in (value if option.repeats and _is_list(value) else [value])]


def takes(*tables: str) -> Callable[[_Function], _Function]:
    """Lists the tables' options in a function's help."""

    def describe(function: _Function) -> _Function:
        settings = Settings(*tables)
        lines = [
            f"        {name}={(option.value or b'True').decode()}: {option.help.decode()}\n"
            for name, option in settings.options().items()
        ]
        function.__doc__ = f"{(function.__doc__ or '').rstrip()}\n\n    Options:\n{''.join(lines)}"
        return function

    return describe
