import base64
import mailbox
from email.message import EmailMessage

import pytest

from tests.formats.archives.building import PNG
from tests.formats.pdf.building import pdf_of
from tests.formats.reading import attempt_whole, read_whole

DATE = "Tue, 03 Mar 2026 09:15:00 +0100"


def mail(subject="Notice", body="The boiler is inspected.", **encoding):
    message = EmailMessage()
    message["From"], message["To"] = "Zoë <desk@example.com>", "team@example.com"
    message["Subject"], message["Date"] = subject, DATE
    message.set_content(body, **encoding)
    return message


def text_of(source, **options):
    return "\n".join(passage.content for passage in read_whole(source, "a.eml", **options))


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "gb2312", "iso-2022-jp"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_fields_and_body_are_decoded(cte, charset, newline):
    subject, body = "Prüfung " * 12 + "的通知", "点検 " * 40 + "Monday"
    body = body.replace("点検", "中文")
    data = mail(subject, body, cte=cte, charset=charset).as_bytes().replace(b"\n", newline)

    [passage] = read_whole(data)

    assert (passage.title, passage.trail) == (subject, [subject])
    assert passage.content.split("\n") == [
        f"Subject: {subject}",
        "From: Zoë <desk@example.com>",
        "To: team@example.com",
        f"Date: 2026-03-03 ({DATE})",
        body,
    ]


def test_of_alternatives_one_is_read_and_html_as_it_is_shown():
    message = mail(body="View this in a browser.")
    message.add_alternative("<style>p{}</style><p>Cr&ecirc;pes <b>today</b></p>", subtype="html")

    assert text_of(message.as_bytes()).split("\n")[4:] == ["Crêpes today"]


def test_an_alternative_that_is_only_a_picture_is_passed_over():
    message = mail()
    message.add_alternative('<img src="cid:1">', subtype="html")

    assert text_of(message.as_bytes()).endswith("The boiler is inspected.")


def test_a_forwarded_mail_is_decoded_whatever_its_name_and_transfer_encoding():
    source = (
        b"Content-Type: multipart/mixed; boundary=x\n\n--x\n"
        b'Content-Type: message/rfc822; name="Fwd a.pdf"\nContent-Transfer-Encoding: base64\n\n'
        + base64.encodebytes(mail(cte="base64").as_bytes())
        + b"--x\nContent-Type: text/plain; charset=unknown-8bit; name=b.txt\n\nherring\n--x--\n"
    )

    assert text_of(source).endswith("The boiler is inspected.\nherring")


def test_a_mail_that_was_converted_as_text_is_not_decoded_again():
    source = "Content-Type: text/plain; charset=iso-8859-1\n\nZürich"

    assert text_of(source, encoding="utf-8") == text_of(source.encode("utf-16")) == "Zürich"


def test_attachments_are_read_by_their_own_format():
    message = mail()
    message.add_attachment(
        pdf_of(["", "tusks"]), "application", "octet-stream", filename="Größe.pdf"
    )
    for pool in ("north", "south"):
        message.add_attachment(f"name,pool\nWally,{pool}\n", subtype="csv", filename="zoo.csv")
    message.add_attachment(PNG, "image", "png", filename="logo.png")
    message.add_attachment(mail("Earlier", "forwarded"))

    passages, skipped, _ = attempt_whole(message.as_bytes())

    assert [(p.title, p.page, p.content.split("\n")[-1]) for p in passages] == [
        ("Notice", None, "The boiler is inspected."),
        ("Größe.pdf", 2, "tusks"),
        ("zoo.csv", None, "name: Wally; pool: north"),
        ("(2) zoo.csv", None, "name: Wally; pool: south"),
        ("attachment 5.eml > Earlier", None, "forwarded"),
    ]
    assert [each.name for each in skipped] == ["logo.png"]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("Subject: café\n\nthé".encode(), "Subject: café\nthé"),
        (b"\xef\xbb\xbf\nSubject: a\n\nb", "Subject: a\nb"),
        (b"From: <<>, @\nDate: soon\n\nb", "From: <<>, @\nDate: soon\nb"),
        (b"Content-Type: text/plain; charset=klingon\n\nb", "b"),
        (b"Content-Type: text/plain; charset=iso-8859-1\n\n\x93hi\x94", "“hi”"),
        (b"Content-Type: text/plain; format=flowed; delsp=yes\n\nwal \nrus\nend", "walrus\nend"),
        (b"Content-Type: multipart/mixed; boundary=x\n\nno parts", "no parts"),
        (b"Subject: =?gb2312?B?1uzpRrv5?=\n\nb", "Subject: 朱镕基\nb"),
        (
            b"Subject: =?ks_c_5601-1987?B?x9Gx2w==?= =?iso-8859-1?Q?=92s?=\n\nb",
            "Subject: 한글’s\nb",
        ),
        (b"Content-Type: text/plain; charset=cp932\n\n" + "在庫①".encode("cp932"), "在庫①"),
        (b"Content-Type: text/plain; charset=iso-2022-kr\n\nplain", "plain"),
        (b"just a note", "just a note"),
        ("Subject: café\n\nthé".encode("utf-16"), "Subject: café\nthé"),
    ],
)
def test_mail_as_programs_really_write_it(source, shown):
    assert text_of(source) == shown


def test_the_encoding_of_the_upload_holds_where_a_mail_declares_none():
    assert text_of("Subject: 库存\n\n不足".encode("gbk"), encoding="gbk") == "Subject: 库存\n不足"


def test_a_mail_that_is_cut_off_says_so():
    message = mail()
    message.add_attachment("walrus " * 100, filename="a.txt")

    passages, [skipped], _ = attempt_whole(message.as_bytes()[:-200])

    assert "boiler" in passages[0].content
    assert skipped[:2] == ("the end of the mail", "bad_document")


def test_a_subject_is_one_name_in_the_trail():
    assert read_whole(mail("Plan > Budget").as_bytes())[0].trail == ["Plan > Budget"]


def test_a_locked_mail_is_refused():
    source = b'Subject: a\nContent-Type: multipart/encrypted; boundary="x"\n\n--x\n\n1\n--x--\n'

    assert attempt_whole(source, "a.eml")[2].code == "encrypted_document"


def test_each_message_of_a_mailbox_is_a_member(tmp_path):
    box, second = mailbox.mbox(tmp_path / "box"), mail("Second")
    second.add_attachment("herring", filename="food.txt")
    box.add(mail("First", "one\nFrom Monday 10:00 until 2027\ntwo"))
    box.add(second)
    box.close()
    data = (tmp_path / "box").read_bytes()

    for source in (data, data.replace(b">From", b"From"), data.replace(b"\n", b"\r\n")):
        first, _, attachment = passages = read_whole(source)
        assert [p.title for p in passages[:2]] == ["message 1 > First", "message 2 > Second"]
        assert first.content.endswith("one\nFrom Monday 10:00 until 2027\ntwo")
        assert attachment.member == "message 2/food.txt"
