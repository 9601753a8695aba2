"""Runs each call on a thread of its own.

The caller's thread is then free to answer Ctrl-C. The host's OpenMP settings, which belong to a
thread, stay as they are. And a forked process gets a new thread, where OpenMP would wait for ever
for the team of the old one.
"""

from __future__ import annotations

import ctypes
import functools
import os
import threading
import warnings
from concurrent import futures
from typing import Any, Callable, TypeVar, cast

from ._library import Error, call, check, library

# After Ctrl-C, a stage that takes longer than this to stop is left to stop by itself.
_STOPPING_SECONDS = 1.0

_Function = TypeVar("_Function", bound=Callable[..., Any])
_own = threading.local()
_thread_count: int | None = None


class Note(UserWarning):
    """Something to know that is no failure, such as a file that was left out."""


def set_memory(megabytes: float) -> None:
    """Keeps large arrays in scratch files once the process nears this; 0 takes what is free."""
    check("tg_set_memory", ctypes.c_double(megabytes))


def set_threads(count: int) -> None:
    """Caps the threads that each call uses; 0 takes every core. Results do not depend on it."""
    global _thread_count
    if count < 0:
        raise Error(f"the number of threads is 0 or more, not {count}")
    _thread_count = int(count)


def _keep_note(message: bytes, notes: list[str]) -> None:
    notes.append(os.fsdecode(message))


_keep_note_callback = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.py_object)(_keep_note)


def _executor() -> futures.ThreadPoolExecutor:
    if getattr(_own, "process", None) != os.getpid():
        _own.process = os.getpid()
        _own.executor = futures.ThreadPoolExecutor(1, "tomogauge")
    executor: futures.ThreadPoolExecutor = _own.executor
    return executor


def _run(work: Callable[[], Any], notes: list[str], stop: ctypes.c_bool) -> Any:
    if _thread_count is not None:
        call("tg_set_threads", _thread_count)
    call("tg_set_notices", _keep_note_callback, ctypes.py_object(notes))
    call("tg_set_progress", library.tg_progress_until_set, ctypes.byref(stop))
    return work()


def library_call(function: _Function) -> _Function:
    """Makes a public function, which must not call another."""

    @functools.wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        notes: list[str] = []
        stop = ctypes.c_bool(False)
        running = _executor().submit(_run, lambda: function(*arguments, **options), notes, stop)
        try:
            return running.result()
        except BaseException:
            stop.value = True
            futures.wait([running], _STOPPING_SECONDS)
            raise
        finally:
            for note in notes:
                warnings.warn(note, Note, stacklevel=2)

    return cast(_Function, wrapper)
