"""Writes small Office packages from XML, and looks at what was read from them."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from tests.formats.reading import read_whole

_OOXML = "http://schemas.openxmlformats.org"
OOXML_NAMESPACES = (
    f'xmlns:w="{_OOXML}/wordprocessingml/2006/main" xmlns:a="{_OOXML}/drawingml/2006/main" '
    f'xmlns:p="{_OOXML}/presentationml/2006/main" xmlns:c="{_OOXML}/drawingml/2006/chart" '
    f'xmlns:r="{_OOXML}/officeDocument/2006/relationships" '
    f'xmlns:m="{_OOXML}/officeDocument/2006/math" xmlns:dgm="{_OOXML}/drawingml/2006/diagram" '
    f'xmlns:mc="{_OOXML}/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml"'
)
ODF_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        **{name: name for name in "office text table style presentation manifest chart".split()},
        "draw": "drawing",
        "fo": "xsl-fo-compatible",
        "svg": "svg-compatible",
    }.items()
) + (' xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink"')


def zipped(files):
    data = BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return data.getvalue()


def ooxml_part(tag, content):
    return f"<{tag} {OOXML_NAMESPACES}>{content}</{tag}>"


def relationships(*links):
    """Each link is a kind and a target. The target is its id too."""
    return "<Relationships>{}</Relationships>".format(
        "".join(
            f'<Relationship Id="{target}" Type="{_OOXML}/{kind}" Target="{target}"/>'
            for kind, target in links
        )
    )


def ooxml(main_path, files):
    root = {"_rels/.rels": relationships(("officeDocument", main_path))}
    return zipped({"[Content_Types].xml": "<Types/>", **root, **files})


def odf_part(tag, content, attributes=""):
    return f"<{tag} {ODF_NAMESPACES} {attributes}>{content}</{tag}>"


def odf(kind, body, styles="", files=None):
    content = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    content += f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": odf_part("office:document-content", content),
            **(files or {}),
        }
    )


def lines(data):
    return [line for passage in read_whole(data) for line in passage.content.split("\n")]


def sections(data):
    return [(passage.title, passage.content) for passage in read_whole(data)]


def slides(data):
    return [(passage.page, passage.title, passage.content) for passage in read_whole(data)]
