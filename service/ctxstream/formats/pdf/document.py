"""Opens a PDF and its pages with PDFium, within a bound on memory.

It uses pypdfium2's raw interface, since the helper classes take a quarter more time.
"""

import ctypes
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, TypeAlias

from pypdfium2 import raw as pdfium

from ctxstream.errors import CtxstreamError
from ctxstream.formats.pdf.ending import whole_size
from ctxstream.formats.refusals import damaged, encrypted

Handle: TypeAlias = Any
"""A pointer to one of PDFium's objects. A null pointer is false."""

_MAX_CACHED_BYTES = 16 * 2**20
"""PDFium keeps all that it has read, images included, until the document is closed."""

_MAX_CHECKED_BYTES = 256 * 1024
"""A longer stream is most likely an image."""
_MAX_INFLATED_BYTES = 4 * 2**20
_ZLIB_HEADERS = (b"x\x01", b"x^", b"x\x9c", b"x\xda", b"H\x89", b"h\xde", b"X\x85")

_GetBlock = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, ctypes.c_ulong, ctypes.c_void_p, ctypes.c_ulong
)


class Document:
    def __init__(self, data: IO[bytes], note_progress: Callable[[], None]) -> None:
        self.data = data
        self._read_bytes = 0
        self._has_loaded_page = False
        self._checks_streams = False
        self.is_page_corrupt = False
        """Whether the latest page has data that does not inflate, which PDFium passes over."""
        self._get_block = _GetBlock(self._read_block)
        self._access = pdfium.FPDF_FILEACCESS(m_FileLen=whole_size(data, note_progress))
        self._access.m_GetBlock = ctypes.cast(self._get_block, type(self._access.m_GetBlock))
        self._form_settings = pdfium.FPDF_FORMFILLINFO(version=2)
        self.handle: Handle = None
        self.forms: Handle = None
        self._open()
        self._checks_streams = pdfium.FPDF_GetSecurityHandlerRevision(self.handle) < 0
        self.page_count: int = pdfium.FPDF_GetPageCount(self.handle)
        self.was_repaired = not pdfium.FPDF_DocumentHasValidCrossReferenceTable(self.handle)

    @contextmanager
    def page(self, number: int) -> Iterator[Handle | None]:
        """None if it cannot be loaded. This may replace `handle` and `forms`."""
        if self._has_loaded_page and self._read_bytes > _MAX_CACHED_BYTES:
            self.close()
            self._open()
        self.is_page_corrupt = False
        page = pdfium.FPDF_LoadPage(self.handle, number - 1)
        if not self._has_loaded_page:  # what it took to get here would only be read again
            self._has_loaded_page, self._read_bytes = True, 0
        try:
            yield page or None
        finally:
            pdfium.FPDF_ClosePage(page)

    def close(self) -> None:
        pdfium.FPDFDOC_ExitFormFillEnvironment(self.forms)
        pdfium.FPDF_CloseDocument(self.handle)
        self.handle = self.forms = None

    def _open(self) -> None:
        self._has_loaded_page = False
        self.handle = pdfium.FPDF_LoadCustomDocument(self._access, None)
        if not self.handle:
            raise _refusal(pdfium.FPDF_GetLastError())
        if pdfium.FPDF_GetFormType(self.handle) != pdfium.FORMTYPE_NONE:
            self.forms = pdfium.FPDFDOC_InitFormFillEnvironment(self.handle, self._form_settings)

    def _read_block(self, _: object, position: int, address: int, size: int) -> bool:
        self._read_bytes += size
        self.data.seek(position)
        block = self.data.read(size)
        ctypes.memmove(address, block, len(block))
        if self._checks_streams and size <= _MAX_CHECKED_BYTES and _fails_to_inflate(block):
            self.data.seek(max(0, position - 8))
            self.is_page_corrupt |= self.data.read(8).rstrip().endswith(b"stream")
        return len(block) == size


def string_from(getter: Callable[..., int], *arguments: object) -> str:
    """Call one of the functions that write UTF-16 to a buffer, and return its size in bytes."""
    size = getter(*arguments, None, 0)
    buffer = bytearray(size + 2)
    getter(*arguments, ctypes.byref(ctypes.c_ushort.from_buffer(buffer)), size)
    return buffer.decode("utf-16-le", "replace").rstrip("\0")


def _fails_to_inflate(block: bytes) -> bool:
    if block.startswith(_ZLIB_HEADERS):
        try:
            zlib.decompressobj().decompress(block, _MAX_INFLATED_BYTES)
        except zlib.error:
            return True
    return False


def _refusal(code: int) -> CtxstreamError:
    if code == pdfium.FPDF_ERR_PASSWORD:
        return encrypted(
            "PDF",
            "Send a copy without its password. `qpdf --password=PASSWORD --decrypt in.pdf out.pdf`"
            " makes one.",
        )
    if code == pdfium.FPDF_ERR_SECURITY:
        return encrypted(
            "PDF",
            "It needs a certificate or a rights service. Save an unprotected copy from a program"
            " that opens it, and send that.",
        )
    return damaged("PDF", "its structure cannot be read")
