"""What a read or an outline says beside its result. No I/O."""

from ctxstream.formats.registry import FORMATS
from ctxstream.model.document import Version
from ctxstream.model.replies import Note


def is_from_earlier_release(version: Version) -> bool:
    """Whether it is a file whose places are pointers, stored before reads by place."""
    spec = version.spec
    return (
        version.parser_version == 1
        and spec is not None
        and FORMATS[spec.format].places == "pointers"
    )


def upload_again(document: str, lacking: str) -> Note:
    return {
        "code": "upload_again",
        "message": f"{document!r} was stored by an earlier release, without {lacking}. Upload it"
        " again to get them.",
    }


def on_state(version: Version) -> list[Note]:
    message = f"The document is {version.state}: this is only what has arrived."
    return [] if version.state == "complete" else [{"code": "incomplete", "message": message}]


def no_text_at(parameter: str) -> Note:
    """`parameter` is `lines`, `page` or `cell`."""
    units = parameter.removesuffix("s") + "s"
    return {"code": f"no_such_{units}", "message": f"The document has no text on these {units}."}


def no_outline() -> Note:
    return {"code": "no_outline", "message": "There are no headings, layers or keys to list."}
