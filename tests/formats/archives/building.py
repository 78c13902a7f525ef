"""Archives in memory, from a mapping of paths to contents."""

import io
import tarfile
import zipfile

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def zip_of(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return data.getvalue()


def tar_of(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for path, content in members.items():
            content = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()
