"""PDFs and archives in the console."""

from tests.formats.archives.building import PNG, zip_of
from tests.formats.pdf.building import SCAN, pdf_of

PDF = pdf_of(["Animals", "Feeding\nherring"], [("Animals", 1), ("Feeding", 2, 2)])


async def test_an_archive_shows_its_pages_its_outline_and_what_was_skipped(api, console, expect):
    await console.open(api.url, q="herring")
    await console.pick("a.zip", zip_of({"a.pdf": PDF, "<b>.png": PNG}))

    await expect(console.uploads).to_contain_text("<b>.png: This is an image.")
    await expect(console.hits.get_by_text("a.pdf › Animals › Feeding", exact=True)).to_be_visible()
    await expect(console.hits).to_contain_text("page 2")
    await console.button("Outline of a.zip").click()
    for name in ("a.pdf", "Animals", "Feeding"):
        await console.branch(name).click()
    await expect(console.lines).to_have_text(["[page 2]", "Feeding", "herring"])


async def test_a_scan_says_what_to_do_and_offers_no_retry(api, console, expect):
    await console.open(api.url)
    await console.pick("scan.pdf", pdf_of([SCAN]))

    await expect(console.uploads).to_contain_text("OCR")
    await expect(console.uploads.get_by_role("button")).to_have_text(["Dismiss"])
