import io
import json
import os
import shutil
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from atlas_assets.cases.errors import TimedOut
from atlas_assets.cases.extraction import stamps
from atlas_assets.cases.extraction.documents import extract, from_pages
from atlas_assets.cases.extraction.markdown import markdown
from atlas_assets.cases.extraction.model import Page, shown
from atlas_assets.cases.extraction.ocr import tesseract
from atlas_assets.cases.extraction.pictures import page_image
from atlas_assets.cases.extraction.text import tidy
from atlas_assets.demo.world import PERSON_CPF
from atlas_assets.errors import BadFile
from atlas_assets_tests.cases import exports
from atlas_assets_tests.cases.exports import CASE, CPF, MARGIN, OTHER_CASE, File, header

needs_ocr = pytest.mark.skipif(
    not (shutil.which("tesseract") or os.environ.get("ATLAS_TEST_REQUIRE_SERVICES")), reason="needs Tesseract"
)
NAME = "JUNTADA DE PETIÇÃO DE INICIAL"
HEAD, LINE = header("1.10", NAME, "Petição")


def pages(*texts):
    return from_pages([Page(number, tidy(text)) for number, text in enumerate(texts, 1)])


def by_number(extraction):
    return {document.movement_number: document for document in extraction.documents}


def test_the_real_export_gives_its_movements_and_files(real):
    rows = list(map(json.loads, (real / "cases/projudi-tjpr-export-pages.jsonl").read_text().splitlines()))

    found = from_pages([Page(row["page"], tidy(row["text"]), row.get("bookmark")) for row in rows])

    assert (found.movements, found.files, found.cover_pages, found.warnings) == (17, 15, 2, [])
    numbers = {page: d.movement_number for d in found.documents for page in range(d.page_start, d.page_end + 1)}
    assert numbers == {row["page"]: row["mov"] for row in rows if row["mov"]}
    files = {d.movement_number: d for d in found.documents if d.kind == "file"}
    assert all(not file.text.strip() for file in files.values())  # only the stamps were recorded
    assert [f"{n} {f.label}" for n, f in files.items()] == [
        row["bookmark"].rpartition(" - ")[0] for row in rows if "bookmark" in row
    ]
    assert [file.subtype for file in files.values()] == [
        "recurso_superior", *["jurisprudencia"] * 5, "custas", "custas", "certidao", "contrarrazoes", "despacho",
        "outra", "comprovante", "custas", "comprovante",
    ]  # fmt: skip
    assert files["13.1"].signer == "Parana Tribunal de Justica (Davi Imaginário Teste)"


def test_every_recorded_stamp_variant_parses(real):
    blocks = (real / "cases/projudi-stamp-variants.txt").read_text().strip().split("\n\n")

    read = [stamps.read(tidy(block)) for block in blocks]

    assert [(s.movement, s.file, s.name, s.label, s.signer, rest) for [s], rest in read] == [
        (26, 1, "INCIDENTE DE EXECUÇÃO PENAL", "Decisão", "Igor Ficticio Exemplo", ""),
        (4, 1, "PREJUDICADA A AÇÃO", "Sentença", "Igor Ficticio Exemplo", ""),
        (74, 1, "DETERMINAÇÃO DE DILIGÊNCIAS", "Despacho", "Igor Ficticio Exemplo", ""),
        (164, 1, "CONCEDIDO O PEDIDO", "Decisão", "Igor Ficticio Exemplo", ""),
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["Corpo.", *MARGIN, HEAD, LINE, "Página 4"],
        ["Corpo.", *MARGIN, LINE, HEAD, "Página 4"],
        [HEAD, LINE, "Corpo.", *MARGIN],
        [f"Corpo.{MARGIN[0]} {MARGIN[1]} {HEAD} {LINE} Página 4"],
        ["Corpo.", HEAD.replace("Fictícia ", "Fictícia\r\n"), LINE.replace("DE INI", "DE\nINI"), "Página 4"],
        ["Corpo.", LINE, HEAD.replace("Fictícia ", "Fictícia\n"), "Página 4"],
        ["Corpo.", *LINE.split(), *HEAD.split(), "Página 4"],
        [HEAD, LINE, "Corpo.", "Página 4"],
        [f"{HEAD} Página 4", LINE, "Corpo."],
        ["Corpo.", "Documento assinado digitalmente - TJAM", HEAD.replace(" - ", "\xa0-\xa0"), LINE],
    ],
)
def test_a_stamp_is_read_in_any_order_and_however_it_wraps(lines):
    [stamp], body = stamps.read(tidy("\n".join(lines)))

    assert (stamp.case, stamp.movement, stamp.file, stamp.day) == (CASE, 1, 10, date(2023, 5, 2))
    assert (stamp.name, stamp.label, stamp.signer, body) == (NAME, "Petição", "Ana Fictícia Exemplo", "Corpo.")


@pytest.mark.parametrize(
    "text",
    [
        f"SEEU - Processo: {CASE} - Assinado digitalmente por Ana\n[16.2] CONCEDIDO O PEDIDO - Decisão em 02/10/2026",
        f"Processo: {CASE}\nMovimentacao 16 : CONCEDIDO O PEDIDO\nArquivo 2: Decisão.pdf - Pag.1/3",
        "\n".join(header("16.2", "CONCEDIDO O PEDIDO", "Decisão", case=f"{CASE} ED 1", docket="Recurso")),
    ],
)
def test_other_layouts_of_the_stamp(text):
    [stamp], body = stamps.read(f"{text}\nCorpo.")

    assert (stamp.case, *stamp.key[1:], stamp.name, stamp.label) == (CASE, 16, 2, "CONCEDIDO O PEDIDO", "Decisão")
    assert body == "Corpo."


def test_a_dated_line_of_the_text_is_not_taken_for_the_stamp():
    [stamp], body = stamps.read("\n".join(["20/07/2026: PRAZO FINAL.", *header("9.0", NAME)]))

    assert (stamp.day, stamp.name, body) == (date(2023, 5, 2), NAME, "20/07/2026: PRAZO FINAL.")


@given(st.lists(st.sampled_from([*HEAD.split(), *LINE.split(), HEAD, LINE, "\n", "99/99/9999:", "\ufffe", "Página"])))
def test_no_jumble_of_stamp_words_breaks_the_split(words):
    found = pages(f"{HEAD}\n{LINE}", " ".join(words))

    assert [page for d in found.documents for page in range(d.page_start, d.page_end + 1)] == [1, 2]


@pytest.mark.parametrize("own_last", [True, False])
def test_a_copy_belongs_to_the_movement_that_attached_it(own_last):
    own = header("7.2", "JUNTADA DE DOCUMENTO", "Sentença", date(2024, 3, 1))
    copies = [header("90.1", "JULGADA PROCEDENTE A AÇÃO", "Sentença", case=OTHER_CASE), header("3.1", NAME, "Petição")]
    texts = ["\n".join(["Corpo.", *((*copy, *own) if own_last else (*own, *copy))]) for copy in copies]

    [copy] = pages(*texts).documents

    assert (copy.case_number, copy.movement_number, copy.movement_name) == (CASE, "7.2", "JUNTADA DE DOCUMENTO")
    assert (copy.attached_copy, copy.subtype, copy.text) == (True, "copia_de_autos", "Corpo.\fCorpo.")


def test_a_sibling_gives_its_date_and_a_page_with_no_stamp_asks_for_review():
    body = "Texto do documento.\n"
    found = pages(f"{body}{HEAD}\n{LINE}", body + header("1.11", NAME, "Guia")[0], "Página solta.")

    petition, sibling = found.documents
    assert (petition.movement_number, petition.needs_review) == ("1.10", False)
    assert (sibling.movement_time, sibling.movement_name, sibling.page_end) == (date(2023, 5, 2), NAME, 3)
    assert sibling.needs_review
    assert "páginas sem carimbo" in sibling.confidence_explanation


def test_a_party_files_one_petition_and_the_rest_are_attachments():
    files = [File("Sentença"), File("Petição Inicial"), File("Petição"), File("Laudo"), File("Guia de custas")]

    found = exports.extraction(("JUNTADA DE PETIÇÃO DE CONTESTAÇÃO", *files), separators=False)

    assert [(d.type, d.subtype) for d in found.documents] == [
        ("anexo", "copia_de_peca"), ("anexo", "copia_de_peca"), ("peticao", "contestacao"), ("anexo", "laudo"),
        ("anexo", "custas"),
    ]  # fmt: skip


def test_a_partial_export_says_what_it_lacks():
    listed = "Relação de arquivos da movimentação:\n • Petição\n"

    found = pages(listed + "\n".join(header("5.0", NAME)))

    assert [warning.rpartition(": ")[2] for warning in found.warnings] == ["1-4.", "5."]


def test_a_cpf_is_masked_wherever_it_is_written():
    spellings = [CPF, PERSON_CPF, CPF.replace("-", "\ufffe"), CPF.replace("-", "-\n"), CPF.replace(".", ".\n", 1)]
    stamp = "\n".join(header("1.1", NAME, f"RG {PERSON_CPF}"))

    found = pages(*(f"<b>CPF</b> {spelling} fim\n{stamp}" for spelling in spellings))

    assert found.documents[0].text.count("***.000.123-**") == len(spellings)
    assert PERSON_CPF not in json.dumps(shown(found.documents[0]))
    assert r"\<b\>CPF" in markdown(found)


@needs_ocr
def test_a_generated_export_with_a_scanned_answer():
    found = extract(exports.pdf(*exports.first_instance()), 120)

    assert (found.case_class, found.movements, found.files, found.warnings) == (
        "7 - Procedimento Comum Cível",
        10,
        10,
        [],
    )
    initial, answer = by_number(found)["1.2"], by_number(found)["4.1"]
    assert (initial.subtype, initial.page_start, initial.page_end, initial.confidence) == ("inicial", 4, 5, 1.0)
    assert [(s.name, s.page) for s in initial.key_sections] == [
        ("fatos", 4), ("fundamentos_processuais", 4), ("merito", 5), ("pedidos", 5),
    ]  # fmt: skip
    assert answer.ocr_pages == [answer.page_start]
    assert "parte ilegítima" in answer.text
    assert "PROJUDI" not in answer.text
    assert by_number(found)["8.1"].attached_copy
    assert not any(secret in repr(found) for secret in (CPF, PERSON_CPF, "Exportadora"))


@needs_ocr
@pytest.mark.slow
def test_an_upside_down_scan_and_an_export_that_was_printed_and_scanned():
    text = "\n".join(exports.INITIAL.pages)
    turned = extract(exports.pdf((NAME, File("Petição", [text], scanned=True, turned=180))), 120)
    stamp = f"PROJUDI - Processo: {CASE} - Ref. mov. 3.1\n{LINE}"
    printed = extract(exports.plain_pdf(exports.scan(f"{stamp}\n{text}")), 120)

    assert "nunca contraiu" in turned.documents[1].text
    assert [(d.movement_number, d.needs_review) for d in printed.documents] == [("3.1", True)]


@needs_ocr
@pytest.mark.slow
@pytest.mark.parametrize("scanned", [False, True])
def test_the_picture_of_a_page_hides_its_cpfs(scanned):
    text = f"A autora, inscrita sob o número {CPF} na Receita, pede 12.345,67 reais.\n{exports.ANSWER}"
    picture = page_image(exports.pdf((NAME, File("Petição", [text], scanned))), 3)

    read = tesseract(Image.open(io.BytesIO(picture)).resize((1838, 2600)), 60)

    assert "12.345,67" in read
    assert not any(digits in read for digits in ("000.123", "12360"))


def test_without_tesseract_a_scanned_page_is_reported_as_unread(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    found = extract(exports.pdf((NAME, File("Petição", scanned=True), File("Em branco", [""]))), 60)

    assert found.unread_pages == [3]
    assert by_number(found)["1.1"].needs_review


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "empty"),
        (lambda: b"PK\x03\x04", "not a PDF"),
        (lambda: exports.pdf((NAME,))[:900], "corrupt"),
        (lambda: exports.pdf((NAME,), encrypt="senha"), "encrypted"),
        (lambda: exports.plain_pdf("Receita de bolo de fubá com erva-doce"), "not a court case export"),
        (lambda: exports.plain_pdf("Texto de uma petição qualquer\nNum. 1234 - Pág. 1"), "export of PJe"),
    ],
)
def test_a_pdf_that_cannot_be_used_is_refused_with_its_cause(make, message):
    with pytest.raises(BadFile, match=message):
        extract(make(), 60)


def test_extraction_stops_at_its_deadline():
    with pytest.raises(TimedOut):
        extract(exports.pdf((NAME,)), -1)
