"""A document's note says what its page shows."""

import csv
import io
from pathlib import Path

import pytest

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import read_records
from tests.files.makers import docx, pdf

CASES = Path(__file__).parent / "cases"
SCAN = "q 600 0 0 780 0 0 cm /I Do Q "


def note(path):
    [record] = read_records(path, "notes", Columns()).records
    return record.text.body


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def para(*runs):
    return f"<w:p>{''.join(runs)}</w:p>"


def field(instruction, result=""):
    start, middle, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    return f"{start}{instruction}{middle}{result}{end}"


def code(text):
    return f"<w:r><w:instrText>{text}</w:instrText></w:r>"


def printed(text, x=20, y=700):
    return f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET "


@pytest.mark.parametrize(
    ("case", "text"),
    [
        ("struck-and-deleted/a.docx", "effusion is seen.\n\nWBC 12 x10^9/L\n\nSmall nodule."),
        ("struck-and-deleted/c.html", "Small effusion is seen. Pneumothorax."),
        ("docx-tick-boxes/note.docx", "[ ] Fall [x] Delirium\n\nSmoker: [ ] Yes [x] No"),
        ("table-cells-interleaved/a.docx", "Denies:\nchest pain\nfever\n\nReports:\ncough\nfalls"),
        (
            "docx-dropped-fields/note.docx",
            "Diagnosis: pneumonia\n\nEffusion: absent\n\nFell on the ward.",
        ),
        (
            "rtf-lost-parts/note.rtf",
            "Nodule ≥6 mm. [x] Fall [ ] Delirium\nALLERGY: penicillin\npneumonia",
        ),
        ("pdf-form-fields/note.pdf", "Reason for referral: Fell at home twice"),
        ("pdf-no-password-aes/note.pdf", "Reason for referral: Fell at home twice"),
    ],
)
def test_cases(case, text):
    assert note(CASES / case) == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (run("No ", "<w:dstrike/>") + run("fall", '<w:strike w:val="0"/>'), "fall"),
        (run("No ", '<w:rStyle w:val="Retracted"/>') + run("fall"), "fall"),
        (run("is") + run(" not ", "<w:strike/>") + run("seen"), "is seen"),
        (f"<w:moveFrom>{run('No ')}</w:moveFrom><w:moveTo>{run('fall')}</w:moveTo>", "fall"),
        (
            '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>'
            + run("6 ")
            + run("m", '<w:rFonts w:ascii="Symbol"/>')
            + run("m"),
            "≥6 μm",
        ),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>' + run("Fall"), "[x] Fall"),
        (run("x10") + run("9", '<w:position w:val="8"/>') + run(" \uf0b36"), "x10^9 ≥6"),
        (run("&gt;", '<w:u w:val="single"/>') + run("6"), "≥6"),
        (run("2") + run("nd", '<w:vertAlign w:val="superscript"/>'), "2nd"),
        (field(code('SYMBOL 163 \\f "Symbol"')) + run("2"), "≤2"),
        (field(code("IF ") + field(code("MERGEFIELD a"), run("1")), run("Fell")), "Fell"),
        (
            run("Grade:") + "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
            f"<w:sdtContent>{run('High or low?')}</w:sdtContent></w:sdt>",
            "Grade:",
        ),
        (
            "<w:r><mc:AlternateContent>"
            + "".join(
                f"<mc:{way}><w:txbxContent>{para(run('Allergy'))}</w:txbxContent></mc:{way}>"
                for way in ("Choice", "Fallback")
            )
            + "</mc:AlternateContent></w:r>",
            "Allergy",
        ),
        (
            "<m:sSup><m:e><m:r><m:t>10</m:t></m:r></m:e><m:sup><m:r><m:t>9</m:t></m:r></m:sup></m:sSup>",
            "10^9",
        ),
        (run("Fell") + '<w:r><w:footnoteReference w:id="2"/></w:r>', "Fell[1]\n\n[1] Twice"),
        (
            run("See") + '<w:r><wp:inline><wp:extent cx="5000000" cy="5000000"/>'
            "<a:graphic><a:graphicData><pic:pic/></a:graphicData></a:graphic></wp:inline></w:r>",
            "See\n[Not read: a picture]",
        ),
    ],
)
def test_word(saved, body, text):
    styles = (
        '<w:style w:styleId="Struck"><w:rPr><w:strike/></w:rPr></w:style>'
        '<w:style w:styleId="Retracted"><w:basedOn w:val="Struck"/></w:style>'
    )
    footnotes = f'<w:footnote w:id="2">{para(run(" Twice"))}</w:footnote>'
    assert note(saved(docx(para(body), styles=styles, footnotes=footnotes), "a.docx")) == text


def test_words_lists_and_tables(saved):
    numbering = (
        '<w:abstractNum w:abstractNumId="7"><w:lvl><w:numFmt w:val="upperLetter"/>'
        '<w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
    )
    item = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    cells = "".join(f"<w:tc>{para(run(text))}</w:tc>" for text in ("Fall", "", "No", ""))
    rows = f"<w:tr>{cells}</w:tr><w:tr><w:trPr><w:del/></w:trPr>{cells}</w:tr>"
    body = para(item, run("Colon")) + para(item, run("Node")) + f"<w:tbl>{rows}</w:tbl>"
    assert (
        note(saved(docx(body, numbering=numbering), "a.docx"))
        == "A. Colon\nB. Node\n\nFall |  | No"
    )


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (r"{\rtf1{\strike No }{\deleted no }{\v hint }\strike a\strike0 fall}", "fall"),
        (r"{\rtf1 x10{\super 9}/L, 10\super -3\nosupersub , O{\sub 2}}", "x10^9/L, 10^-3, O2"),
        (r"{\rtf1\uc1\u8805?6 \u-10179?\u-8704? \{a\}}", "≥6 😀 {a}"),
        (
            r"{\rtf1{\fonttbl{\f0\fcharset204 Arial;}{\f1\fcharset128 MS;}}\'e4\'e0 \f1\'83A}",
            "да ア",
        ),
        (r'{\rtf1{\field{\*\fldinst SYMBOL 179 \\f "Symbol"}{\fldrslt}}6}', "≥6"),
        (r"{\rtf1{\field{\*\fldinst MERGEFIELD dx}{\fldrslt Gout}}}", "Gout"),
        (
            r"{\rtf1{\field{\*\fldinst FORMDROPDOWN{\*\formfield{\fftype2\ffres25\ffdefres1"
            r"{\*\ffname A}{\*\ffl present}{\*\ffl absent}}}}{\fldrslt}}}",
            "absent",
        ),
        (
            r"{\rtf1 Seen\par\trowd\intbl Denies:\par pain\cell Has:\par cough\cell\row"
            r"\trowd\intbl Fall\cell No\cell\row\pard End}",
            "Seen\n\nDenies:\npain\n\nHas:\ncough\n\nFall | No\nEnd",
        ),
        (r"{\rtf1 a{\pict\bin2 }}}b{\header c}}", "ab"),
        (
            r"{\rtf1 There was no",
            "There was no\n[Not read: the end of a document that is cut short]",
        ),
        ('<p><span style="text-decoration: line-through">No</span> fall</p>', "fall"),
        ("<style>div .x, #y {display:none}</style><div><b class=x>No </b>fall</div>", "fall"),
        ("<style>@media print {p {display:none}}</style><p hidden>No<p>fall</p>", "fall"),
        ("<s>No</s> fall\nx10<sup>9</sup>", "fall\nx10^9"),
        ('<p><font face="Symbol">³</font>6 pneu&shy;monia</p>', "≥6 pneumonia"),
        ("<input type=checkbox>Fall <input type=radio checked> Pain", "[ ] Fall [x] Pain"),
        (
            "<p><input value=7> <select><option>a<option selected>b</select></p>",
            "7 b",
        ),
        ("<table><tr><td>Denies:<br>pain<td>Has:<br>cough</table>", "Denies:\npain\n\nHas:\ncough"),
        ("<ol><li>a<li>b</ol><pre>c\n  d</pre>", "1. a\n2. b\nc\n  d"),
        pytest.param("<p>" + "<font>a " * 300 + "end</p>", "a " * 300 + "end", id="deep"),
    ],
)
def test_rtf_and_html_in_a_cell(saved, markup, text):
    csv.writer(table := io.StringIO()).writerows([["id", "text"], [1, markup]])
    assert note(saved(table.getvalue())) == text


def widget(rest, x, y=698):
    return f"/Subtype/Widget/T(f{x}{y})/Rect[{x} {y} {x + 12} {y + 12}]{rest}"


@pytest.mark.parametrize(
    ("stream", "annotations", "text"),
    [
        (printed("No effusion") + "20 704 m 35 704 l S", [], "effusion"),
        (printed("No effusion") + "20 698.5 m 35 698.5 l S 0 704 m 600 704 l S", [], "No effusion"),
        (printed("No effusion"), ["/Subtype/StrikeOut/Rect[20 697 35 711]"], "effusion"),
        (
            "BT /F 12 Tf 20 700 Td (x10) Tj /F 8 Tf 4 Ts (9) Tj /F 12 Tf 0 Ts (/L) Tj ET",
            [],
            "x10^9/L",
        ),
        (r"BT /S 12 Tf 20 700 Td (\263) Tj /F 12 Tf (6 mm) Tj ET", [], "≥6 mm"),
        ("BT /F 12 Tf 20 700 Td 3 Tr (No ) Tj 0 Tr (fall) Tj ET", [], "fall"),
        (
            "BT /F 12 Tf 20 700 Td [(X) -9000 (O)] TJ ET "
            + printed("Fall", 40)
            + printed("Pain", 160),
            [],
            "X Fall O Pain",
        ),
        (SCAN + "3 Tr " + printed("Read by OCR"), [], "Read by OCR"),
        (
            printed("Fall", 40) + printed("Pain", 120) + printed("Grade:", y=650),
            [
                widget("/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes 3 0 R>>>>", 100),
                widget("/FT/Btn/V/Off/AS/Off/AP<</N<</Yes 3 0 R>>>>", 20),
                widget("/FT/Ch/Ff 131072/Opt[[(1)(low)][(2)(high)]]/V(2)", 100, 648),
                "/Subtype/FreeText/Contents(Seen again)/Rect[20 600 200 620]",
            ],
            "[ ] Fall [x] Pain\nGrade: high\nSeen again",
        ),
    ],
)
def test_pdf(saved, stream, annotations, text):
    assert note(saved(pdf(stream, annotations=annotations), "a.pdf")) == text


def test_a_scan_is_refused_whatever_is_stamped_on_it(saved):
    stamped = saved(pdf(SCAN + printed("COPY", 200, 400)), "a.pdf")
    garbled = saved(pdf("BT /X 12 Tf 20 700 Td <0029004800580059> Tj ET"), "b.pdf")
    for path in (CASES / "pdf-stamped-scan/note.pdf", stamped, garbled):
        with pytest.raises(InputError, match="is a scanned PDF"):
            note(path)


def test_what_was_left_out_is_named_with_its_files(saved, tmp_path):
    saved(pdf(printed("See over."), SCAN), "a.pdf")
    saved("~~No~~ fall, ~5 mm", "b.md")
    found = read_records(tmp_path, "notes", Columns())
    texts = [record.text.body for record in found.records]
    assert texts == ["See over.\n\n[Not read: a scanned page]", "fall, ~5 mm"]
    scanned, struck = found.remarks
    assert "scanned page" in scanned and "a.pdf" in scanned
    assert "struck out" in struck and "b.md" in struck
