"""Word documents, and tables."""

import io
import re
import zipfile

import docx
import openpyxl
import pytest
from formats.filling import fill, seen
from openpyxl.chart import BarChart
from translation.scripted import ScriptedEngine, word_for_word

import mt

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def run(text, properties=""):
    return f'<w:r>{properties and f"<w:rPr>{properties}</w:rPr>"}<w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result):
    sign = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return sign("begin") + code + sign("separate") + run(result) + sign("end")


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def word_file(paragraph, styles=None):
    """Make a Word document with one paragraph, a footnote and a comment."""
    empty = io.BytesIO()
    docx.Document().save(empty)
    parts = parts_of(empty.getvalue())
    parts["word/document.xml"] = f"<w:document {W}><w:body><w:p>{paragraph}</w:p></w:body></w:document>"
    if styles is not None:
        parts["word/styles.xml"] = f"<w:styles {W}>{styles}</w:styles>"
    for kind in ("footnotes", "comments"):
        parts[f"word/{kind}.xml"] = f"<w:{kind} {W}><w:{kind[:-1]}><w:p>{run('red')}</w:p></w:{kind[:-1]}></w:{kind}>"
        relation = f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{kind}.xml"/></'.encode()
        parts["word/_rels/document.xml.rels"] = parts["word/_rels/document.xml.rels"].replace(b"</", relation)
    return packed(parts)


def translated(content, name, model=word_for_word, target="de"):
    return mt.Translator(ScriptedEngine(model, languages=("en", target))).translate_document(content, name).content


def outline(content):
    """Return the XML of the body, without the tags that every run has."""
    body = parts_of(content)["word/document.xml"].decode().partition("<w:body>")[2].partition("</w:body>")[0]
    return re.sub(r"</?w:(?:r|t|p|rPr|lang)\b[^>]*>|w:", "", body)


def test_formatting_follows_its_words():
    source = word_file(
        run("The ") + run("re", "<w:b/>") + "<w:proofErr/>" + run("d d", "<w:b/>") + run("og sees a ca") + run("t.")
    )
    assert any(re.fullmatch(r"The . red . dog sees a cat\.", text) for text in seen(source, "docx"))
    written = translated(source, "docx", lambda text: re.sub(r"The (. red .) dog", r"Der Hund \1", text))
    runs = docx.Document(io.BytesIO(written)).paragraphs[0].runs
    assert [(each.text, each.bold) for each in runs] == [("Der Hund ", None), ("red", True), (" sees a cat.", None)]


def test_notes_are_translated_and_no_other_part_changes():
    source = word_file(run("dog"))
    before, after = parts_of(source), parts_of(translated(source, "docx"))
    assert list(before) == list(after)
    assert [name for name in before if before[name] != after[name]] == ["word/document.xml", "word/footnotes.xml"]
    assert b">rot<" in after["word/footnotes.xml"]


@pytest.mark.parametrize(
    ("paragraph", "written"),
    [
        (
            run("A ") + f'<w:hyperlink w:anchor="a">{run("dog")}</w:hyperlink>' + run(" runs"),
            'Ein <hyperlink anchor="a">Hund</hyperlink> rennt',
        ),
        (
            run("A dog") + '<w:r><w:footnoteReference w:id="1"/><w:tab/></w:r>' + run("cat"),
            'Ein Hund<footnoteReference id="1"/><tab/>Katze',
        ),
        (
            run("A ") + '<w:bookmarkStart w:id="1"/>' + run("dog") + '<w:bookmarkEnd w:id="1"/>',
            'Ein <bookmarkStart id="1"/>Hund<bookmarkEnd id="1"/>',
        ),
        (
            f"<w:ins>{run('A dog')}</w:ins><w:del><w:r><w:delText>cat</w:delText></w:r></w:del>",
            "<ins>Ein Hund</ins><del><delText>cat</delText></del>",
        ),
        (
            run("A dog run") + f"<w:ins>{run('s')}</w:ins><w:moveFrom>{run(' red')}</w:moveFrom>",
            "Ein Hund rennt<moveFrom> red</moveFrom>",
        ),
        (
            run("dog") + f"<w:moveFrom><w:r><w:pict><w:p>{run('cat')}</w:p></w:pict></w:r></w:moveFrom>",
            "Hund<moveFrom><pict>cat</pict></moveFrom>",
        ),
        (
            run("A ") + run("red dog sees", '<w:rStyle w:val="HTMLCode"/>'),
            'Ein <rStyle val="HTMLCode"/>red dog sees',
        ),
        (
            f"<w:sdt><w:sdtPr/><w:sdtContent>{run('dog')}</w:sdtContent></w:sdt>",
            "<sdt><sdtPr/><sdtContent>Hund</sdtContent></sdt>",
        ),
        (
            run("dog") + f"<w:r><w:pict><w:txbxContent><w:p>{run('cat')}</w:p></w:txbxContent></w:pict></w:r>",
            "Hund<pict><txbxContent>Katze</txbxContent></pict>",
        ),
        (
            run("Open the ") + run("dog", '<w:rStyle w:val="VerbatimChar"/>'),
            'Öffnen der <rStyle val="VerbatimChar"/>dog',
        ),
    ],
)
def test_the_elements_of_a_paragraph_stay_in_their_places(paragraph, written):
    assert outline(translated(word_file(paragraph), "docx")) == written


@pytest.mark.parametrize(("instruction", "shown"), [("REF a", "dog"), ("HYPERLINK a", "Hund")])
def test_a_field_stays_whole_and_only_a_link_has_prose(instruction, shown):
    written = outline(translated(word_file(run("A ") + field(instruction, "dog") + run(" runs")), "docx"))
    assert (
        re.sub(r'<fldChar fldCharType="(\w+)"/>|</?instrText>', r"|\1", written)
        == f"Ein |begin|{instruction}||separate{shown}|end rennt"
    )


def test_arabic_is_set_right_to_left():
    source = word_file('<w:pPr><w:keepNext/><w:jc w:val="both"/></w:pPr>' + run("dog", "<w:b/>"))
    written = parts_of(translated(source, "docx", target="ar"))["word/document.xml"].decode()
    assert '<w:keepNext/><w:bidi w:val="1"/><w:jc' in written
    assert '<w:b/><w:bCs/><w:rtl w:val="1"/><w:lang w:bidi="ar"/>' in written


def properties_in(content, part="document"):
    text = parts_of(content)[f"word/{part}.xml"].decode()
    return [each.replace("w:", "") for each in re.findall("<w:rPr>(.*?)</w:rPr>", text)]


@pytest.mark.parametrize(
    ("languages", "written"),
    [
        ("he fa dv", '<i/><iCs/><color/><sz val="9"/><szCs val="9"/><u/><rtl val="1"/><lang bidi="{}"/>'),
        ("th km lo my hi ta bo", '<i/><iCs/><color/><sz val="9"/><szCs val="9"/><u/><cs val="1"/><lang bidi="{}"/>'),
        ("ko ja zh", '<bCs/><i/><color/><sz val="9"/><u/><lang eastAsia="{}"/>'),
        ("ru vi ka hi-Latn", '<bCs/><i/><color/><sz val="9"/><u/><lang val="{}"/>'),
    ],
)
def test_a_run_gets_the_properties_that_word_reads_for_its_script(languages, written):
    source = word_file(run("dog", '<w:bCs/><w:i/><w:color/><w:sz w:val="9"/><w:u/>'), styles="")
    for language in languages.split():
        assert properties_in(translated(source, "docx", target=language)) == [written.format(language)]


def style(id, name, content=""):
    return f'<w:style w:styleId="{id}"><w:name w:val="{name}"/>{content}</w:style>'


def test_styles_keep_their_formatting_in_a_complex_script():
    heading = style("H", "heading 1", '<w:rPr><w:b/><w:sz w:val="32"/><w:szCs w:val="20"/></w:rPr>')
    written = translated(word_file(run("dog"), heading), "docx", target="th")
    assert properties_in(written, "styles") == ['<b/><bCs/><sz val="32"/><szCs val="32"/>']


def test_right_to_left_text_keeps_its_formatting_in_a_latin_script():
    normal = style("N", "Normal", '<w:pPr><w:bidi/></w:pPr><w:rPr><w:sz w:val="20"/><w:szCs w:val="32"/></w:rPr>')
    written = translated(word_file(run("a dog", "<w:bCs/><w:rtl/>"), normal), "docx")
    assert properties_in(written) == ['<b/><bCs/><rtl val="0"/><lang val="de"/>']
    assert properties_in(written, "styles") == ['<sz val="32"/><szCs val="32"/>']
    assert outline(written).startswith('<pPr><bidi val="0"/>')


def test_latin_words_in_hebrew_have_left_to_right_runs():
    written = translated(word_file(run("A dog runs")), "docx", lambda _: "כלב Red Hat 9 רץ", "he")
    runs = docx.Document(io.BytesIO(written)).paragraphs[0].runs
    assert [(each.text, each.font.rtl) for each in runs] == [("כלב ", True), ("Red Hat 9", False), (" רץ", True)]


COURIER = '<w:rPr><w:rFonts w:ascii="Courier New"/></w:rPr>'


@pytest.mark.parametrize(
    ("name", "content", "is_code"),
    [
        *[(name, "", False) for name in ("Code of Conduct", "Postcode", "Dress Code", "Code Heading", "Source Text")],
        *[(name, "", True) for name in ("Source Code", "HTML Preformatted", "code-block", "CodeChar")],
        ("Dialogue", COURIER, False),
        ("Quellcode", COURIER, True),
        ("KeywordTok", '<w:basedOn w:val="V"/>', True),
        ("Caption", '<w:basedOn w:val="V"/><w:rPr><w:rFonts w:ascii="Arial"/></w:rPr>', False),
        ("Loop", '<w:basedOn w:val="a1"/>', False),
    ],
)
def test_only_styles_for_code_are_left_alone(name, content, is_code):
    styles = style("a1", name, content) + style("V", "Verbatim Char")
    for paragraph in ('<w:pPr><w:pStyle w:val="a1"/></w:pPr>' + run("dog"), run("dog", '<w:rStyle w:val="a1"/>')):
        assert outline(translated(word_file(paragraph, styles), "docx")).endswith("dog" if is_code else "Hund")


def control(settings, content):
    return f"<w:sdt><w:sdtPr>{settings}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize("binding", ['<w:dataBinding w:xpath="/a"/>', '<w15:dataBinding xmlns:w15="urn:w15"/>'])
def test_a_control_is_unbound_where_word_would_put_its_source_back(binding):
    paragraph = control(binding, run("A dog")) + run(" sees ") + control(binding, run("Rex"))
    paragraph += "</w:p>" + control(binding, control(binding, f"<w:p>{run('cat')}</w:p>")) + "<w:p>"
    controls = docx.Document(io.BytesIO(translated(word_file(paragraph), "docx"))).element.iter("{*}sdt")
    found = [(each.findtext(".//{*}t"), each.find("*/{*}dataBinding") is not None) for each in controls]
    assert found == [("Ein Hund", False), ("Rex", True), ("Katze", False), ("Katze", False)]


def test_an_empty_control_stays_bound_and_its_prompt_is_translated():
    settings = '<w:placeholder><w:docPart w:val="a"/></w:placeholder><w:showingPlcHdr/><w:dataBinding/>'
    parts = parts_of(word_file(control(settings, run("dog"))))
    block = '<w:docPart><w:docPartPr><w:name w:val="{}"/></w:docPartPr><w:p>{}</w:p></w:docPart>'.format
    parts["word/g.xml"] = (
        f"<w:glossaryDocument {W}>{block('a', run('dog'))}{block('b', run('cat'))}</w:glossaryDocument>"
    )
    relation = f'<Relationship Id="g" Type="{RELATIONS}/glossaryDocument" Target="g.xml"/></'.encode()
    parts["word/_rels/document.xml.rels"] = parts["word/_rels/document.xml.rels"].replace(b"</", relation)
    written = translated(packed(parts), "docx")
    assert "<dataBinding/></sdtPr><sdtContent>Hund" in outline(written)
    assert re.findall(rb">(\w+)</w:t>", parts_of(written)["word/g.xml"]) == [b"Hund", b"cat"]


@pytest.mark.parametrize(
    ("source", "written"),
    [
        (
            'id,en,de\r\n007,"A dog, a cat",\r\n008,dog,Da\r\n009,cat',
            'id,en,de\r\n007,"A dog, a cat","Ein Hund, ein Katze"\r\n008,dog,Da\r\n009,cat,Katze',
        ),
        (
            '\ufeffsep=;\nOur texts\nGerman;English\n"";"A\ndog"\n\n;-5\n',
            '\ufeffsep=;\nOur texts\nGerman;English\n"Ein\nHund";"A\ndog"\n\n-5;-5\n',
        ),
        ('en\tde\n"dog" runs\t\nde\ten\n\tcat\n', 'en\tde\n"dog" runs\t"Hund" rennt\nde\ten\nKatze\tcat\n'),
        ("source,target\n=dog,\n- cat,\n", "source,target\n=dog,'=Hund\n- cat,'- Katze\n"),
    ],
)
def test_only_empty_cells_change(source, written):
    assert fill(source, "csv") == written


def test_columns_can_be_named():
    assert fill("a,b,c\ndog,,\n", "csv", columns="a,c") == "a,b,c\ndog,,Hund\n"


def test_a_table_in_a_code_page_is_marked_as_utf_8_for_excel():
    content = (
        mt.Translator(ScriptedEngine())
        .translate_document("en,de\ncafé dog,\n".encode("cp1252"), "csv", encoding="cp1252")
        .content
    )
    assert content == "en,de\ncafé dog,café Hund\n".encode("utf-8-sig")


def test_of_merged_cells_only_the_first_is_filled():
    book = openpyxl.Workbook()
    for row in [("en", None, "de"), *[("dog",)] * 7]:
        book.active.append(row)
    for cells in ("C2:D4", "B5:C6", "A7:B7"):
        book.active.merge_cells(cells)
    source = io.BytesIO()
    book.save(source)
    results = mt.Translator(ScriptedEngine()).translate_document(source.getvalue(), "xlsx").results
    assert [result.line for result in results] == [2, 7, 8]


def test_a_workbook_keeps_its_formulas_styles_and_charts():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [("id", "en", "de", "n"), (7, "dog", None, 1.5), (8, "cat", "=B3"), (9, "A red heading"), (10, "= dog")]:
        sheet.append(row)
    sheet["B5"].data_type = "s"
    sheet.merge_cells("B4:C4")
    sheet["C5"].font = openpyxl.styles.Font(bold=True)
    sheet.add_chart(BarChart())
    source = io.BytesIO()
    book.save(source)
    content = translated(source.getvalue(), "xlsx")
    before, after = parts_of(source.getvalue()), parts_of(content)
    assert [name for name in before if before[name] != after[name]] == ["xl/worksheets/sheet1.xml"]
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [row[2] for row in sheet.values] == ["de", "Hund", "=B3", None, "= Hund"]
    assert (sheet["C5"].data_type, sheet["C5"].font.bold, sheet["A2"].value, sheet["D2"].value) == ("s", True, 7, 1.5)
