"""The text that lies on a page without being part of it: comments and filled form fields."""

from pypdfium2 import raw as pdfium

from ctxstream.formats.pdf.document import Handle, string_from

_NO_COMMENTS = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)
"""A pop-up repeats the text of the comment that it belongs to."""
_MAX_LINKS_IN_A_ROW = 1000
_BUTTONS = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)


class Annotations:
    """Takes pages of one document in order.

    Loading every link of a manual would add a fifth to its time. So after a long run of links, each
    page's list is read only from its end back to a link: editors add their comments at the end.
    """

    def __init__(self) -> None:
        self._links_in_a_row = 0

    def texts_on(self, page: Handle, forms: Handle) -> list[str]:
        texts = []
        for index in reversed(range(pdfium.FPDFPage_GetAnnotCount(page))):
            annotation = pdfium.FPDFPage_GetAnnot(page, index)
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            self._links_in_a_row = self._links_in_a_row + 1 if kind == pdfium.FPDF_ANNOT_LINK else 0
            if kind == pdfium.FPDF_ANNOT_WIDGET:
                texts.append(_field_text(annotation, forms))
            elif kind not in _NO_COMMENTS:
                texts.append(string_from(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            pdfium.FPDFPage_CloseAnnot(annotation)
            if self._links_in_a_row > _MAX_LINKS_IN_A_ROW and not forms:
                break
        distinct = dict.fromkeys(reversed(texts))
        return ["\n".join(text.splitlines()) for text in distinct if text.strip()]


def _field_text(widget: Handle, forms: Handle) -> str:
    """As `label: value`. Nothing for a field that is empty, unticked or a password."""
    kind = pdfium.FPDFAnnot_GetFormFieldType(forms, widget)
    if kind < 0:  # merging files often leaves fields out of the document's form
        is_text = pdfium.FPDFAnnot_GetValueType(widget, b"V") == pdfium.FPDF_OBJECT_STRING
        flags, label, value = _own_entries(widget) if is_text else (0, "", "")
    else:
        flags = pdfium.FPDFAnnot_GetFormFieldFlags(forms, widget)
        label = string_from(pdfium.FPDFAnnot_GetFormFieldAlternateName, forms, widget)
        label = label or string_from(pdfium.FPDFAnnot_GetFormFieldName, forms, widget)
        value = string_from(pdfium.FPDFAnnot_GetFormFieldValue, forms, widget)
    is_unticked = kind in _BUTTONS and value == "Off"
    if is_unticked or flags & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD or not value.strip():
        return ""
    return f"{label}: {value}" if label else value


def _own_entries(widget: Handle) -> tuple[int, str, str]:
    flags = pdfium.FS_FLOAT()
    pdfium.FPDFAnnot_GetNumberValue(widget, b"Ff", flags)
    label, name, value = (
        string_from(pdfium.FPDFAnnot_GetStringValue, widget, key) for key in (b"TU", b"T", b"V")
    )
    return int(flags.value), label or name, value
