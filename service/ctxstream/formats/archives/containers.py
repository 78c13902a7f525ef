"""Which format a zip or an OLE container is. Office files and books are such containers."""

from typing import IO
from zipfile import ZipFile, ZipInfo

from olefile import OleFileIO

from ctxstream.formats.recognition import binary_file
from ctxstream.formats.refusals import encrypted

_BY_MIMETYPE = {
    b"application/epub+zip": "epub",
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.spreadsheet": "ods",
    b"application/vnd.oasis.opendocument.presentation": "odp",
}
_BY_FOLDER = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_UNREAD_BY_STREAM = {
    "WordDocument": "a Word 97 document. Save it as .docx.",
    "PowerPoint Document": "a PowerPoint 97 presentation. Save it as .pptx.",
    "__properties_version1.0": "an Outlook message. Save it as .eml.",
}


def format_of_zip(archive: ZipFile) -> str:
    entries = {entry.filename: entry for entry in archive.infolist()}
    if (entry := entries.get("mimetype")) and not is_locked(entry):
        with archive.open(entry) as data:
            mimetype = data.read(100).strip().removesuffix(b"-template")
        if format := _BY_MIMETYPE.get(mimetype):
            return format
    if "META-INF/container.xml" in entries:
        return "epub"
    folders = {name.partition("/")[0] for name in entries if "[Content_Types].xml" in entries}
    return next((format for folder, format in _BY_FOLDER.items() if folder in folders), "zip")


def format_of_ole(data: IO[bytes]) -> str:
    container = OleFileIO(data)
    if container.exists("EncryptedPackage"):
        raise encrypted("Office file")
    if container.exists("Workbook") or container.exists("Book"):
        return "xls"
    kinds = (kind for stream, kind in _UNREAD_BY_STREAM.items() if container.exists(stream))
    raise binary_file(f"This is {next(kinds, 'a binary file.')}")


def is_locked(entry: ZipInfo) -> bool:
    return bool(entry.flag_bits & 1)
