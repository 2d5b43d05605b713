"""Read, strip and check an upload. Nothing here imports Django, so a child process can do it."""

import io
import multiprocessing
import os
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from ctypes import c_double
from dataclasses import dataclass
from functools import partial
from multiprocessing.reduction import DupFd
from typing import Any, BinaryIO, TypeVar

from poolplanner.inventory.layers import Layer, split
from scheduling import InputError, check_objects
from scheduling.api.objects import Input, Progress, Source, doubts, read_all
from scheduling.api.questions import collecting_seldom

Made = TypeVar("Made")
OnProgress = Callable[[float], None]  # is told how much of a large upload is read, from 0 to 1

PASTE = "pasted text"  # the name of its document

# From this size a child process reads, or other pages would slow and the server's memory grow.
LARGE_BYTES = 2**20
_PACKED_RATIO = 20  # a packed snapshot counts as this many times its size
_GZIP = b"\x1f\x8b"

_REPORT_SECONDS = 0.3

_fraction_read: list[c_double] = []  # in a child, one value in memory that its parent can read


@dataclass(frozen=True)
class Document:
    """Raw bytes: in memory, or behind the descriptor of a file that the request holds open."""

    name: str
    content: bytes | int

    def open(self) -> BinaryIO:
        if isinstance(self.content, int):
            os.lseek(self.content, 0, os.SEEK_SET)
            return open(self.content, "rb", closefd=False)
        return io.BytesIO(self.content)

    def size(self) -> int:
        with self.open() as file:
            return file.seek(0, io.SEEK_END)

    def weight(self) -> int:
        """Its size, where a compressed file counts as large whatever it holds."""
        with self.open() as file:
            return self.size() + (LARGE_BYTES if file.read(2) == _GZIP else 0)


@dataclass(frozen=True)
class _Inherited:
    """Pickled as a child starts, it keeps this descriptor open there. Its value is never used."""

    descriptor: int

    def __reduce__(self) -> tuple[Any, ...]:
        return id, (DupFd(self.descriptor),)


def read_upload(
    documents: list[Document], namespace: str | None, on_progress: OnProgress | None = None
) -> Layer:
    """Raises InputError."""
    return read_into(split, documents, namespace, on_progress)


def hand_written(documents: list[Document]) -> set[str]:
    """The names of those that someone may have typed: not a large file, nor a compressed one."""
    return {each.name for each in documents if each.name == PASTE or each.weight() < LARGE_BYTES}


def split_with_doubts(names: set[str], objects: Input) -> tuple[Layer, list[InputError]]:
    """The doubts are of the documents with these names."""
    typed = (obj for obj in objects if obj.source and obj.source.file in names)
    return split(objects), list(doubts(typed))


def apart(work: Callable[[], Made], packed_bytes: int) -> Made:
    """Work on packed objects of this size, in a child process if they are large."""
    return read_into(partial(_without_upload, work), [], None, None, packed_bytes)


def _without_upload(work: Callable[[], Made], _objects: Input) -> Made:
    return work()


def read_into(
    finish: Callable[[Input], Made],
    documents: list[Document],
    namespace: str | None,
    on_progress: OnProgress | None = None,
    packed_bytes: int = 0,
) -> Made:
    """Read the documents and return `finish(objects)`, in a child process if they are large.

    `packed_bytes` is the size of any snapshot that `finish` unpacks, which counts towards that.
    """
    if sum(map(Document.weight, documents)) + _PACKED_RATIO * packed_bytes < LARGE_BYTES:
        return _read(finish, documents, namespace)
    context = multiprocessing.get_context("spawn")
    fraction = context.RawValue(c_double)
    files = [_Inherited(each.content) for each in documents if isinstance(each.content, int)]
    try:
        with ProcessPoolExecutor(1, context, _start_child, (fraction, files)) as child:
            reading = child.submit(_read, finish, documents, namespace, _note_progress)
            while on_progress and wait([reading], _REPORT_SECONDS).not_done:
                on_progress(fraction.value)
            return reading.result()
    except BrokenProcessPool:
        cause = "reading stopped, most likely for want of memory"
        largest = max(documents, key=Document.weight, default=None)
        raise InputError(cause, Source(largest.name) if largest else None) from None


def _start_child(fraction: c_double, _files: object) -> None:
    _fraction_read.append(fraction)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Without this, a killed server would leave this process waiting for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _note_progress(done: int, total: int | None) -> None:
    _fraction_read[0].value = done / (total or done)


def _read(
    finish: Callable[[Input], Made],
    documents: list[Document],
    namespace: str | None,
    progress: Progress | None = None,
) -> Made:
    total = sum(document.size() for document in documents)
    with collecting_seldom(), closing(_opened(documents)) as files:
        objects = read_all(files, namespace, progress, total)
        check_objects(objects)
        return finish(objects)


def _opened(documents: list[Document]) -> Generator[tuple[BinaryIO, str], None, None]:
    for document in documents:
        with document.open() as file:
            yield file, document.name
