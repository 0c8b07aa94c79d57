"""Builds PROJUDI exports with the layout of a real one. Every name and number is invented."""

import io
import textwrap
from dataclasses import dataclass, field
from datetime import date, timedelta

from PIL import Image, ImageDraw, ImageFont
from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from atlas_assets.cases.extraction.documents import from_pages
from atlas_assets.cases.extraction.model import Page
from atlas_assets.demo.world import PERSON_CPF

CASE, OTHER_CASE = "9900007-47.2024.8.16.0001", "9900002-57.2026.8.16.0000"
CPF = f"{PERSON_CPF[:3]}.{PERSON_CPF[3:6]}.{PERSON_CPF[6:9]}-{PERSON_CPF[9:]}"
MARGIN = (
    "Documento assinado digitalmente, conforme MP nº 2.200-2/2001, Lei nº 11.419/2006, "
    "resolução do Projudi, do TJPR/OE",
    "Validação deste em https://projudi.tjpr.jus.br/projudi/ - Identificador: PJAAA BBBBB CCCCC DDDDD",
)


@dataclass
class File:
    """`copy_of` is the header that its pages already bore when they were attached."""

    label: str
    pages: list[str] = field(default_factory=lambda: ["Texto sem maior interesse para o andamento deste processo."])
    scanned: bool = False
    turned: int = 0
    copy_of: tuple[str, ...] = ()


def header(number, name, label=None, day=date(2023, 5, 2), case=CASE, docket="Processo"):
    signer = f" - Assinado digitalmente por Ana Fictícia Exemplo:{PERSON_CPF}" if label else ""
    return (
        f"PROJUDI - {docket}: {case} - Ref. mov. {number}{signer}",
        f"{day:%d/%m/%Y}: {name}." + (f" Arq: {label}" if label else ""),
    )


def _sheets(movements, cover, separators=True, **docket):
    """Each page's text, file, stamp and bookmark."""
    yield f"Processo {CASE}\n{cover}\n6226 - Inclusão Indevida\nPúblico\nCPF/CNPJ: {CPF}", None, (), None
    for number, (name, *files) in enumerate(movements, 1):
        day = date(2024, 1, 8) + timedelta(number)
        listed = "\nRelação de arquivos da movimentação:" * bool(files) + "".join(f"\n• {f.label}" for f in files)
        if separators:
            text = f"Data: {day:%d/%m/%Y}\nMovimentação: {name}\nPor: SISTEMA PROJUDI{listed}"
            yield text, None, header(f"{number}.0", name, day=day, **docket), None
        for place, file in enumerate(files, 1):
            stamp = header(f"{number}.{place}", name, file.label, day, **docket)
            for page, text in enumerate(file.pages):
                yield text, file, stamp, None if page else f"{number}.{place} {file.label} - arquivo.pdf"


def _lines(text):
    return [line for paragraph in text.split("\n") for line in textwrap.wrap(paragraph, 85)]


def extraction(*movements, cover="7 - Procedimento Comum Cível", **options):
    """What the export would give, with no PDF made."""
    return from_pages(
        [
            Page(number, "\n".join([*_lines(text), *(file.copy_of if file else ()), *stamp, f"Página {number}"]), mark)
            for number, (text, file, stamp, mark) in enumerate(_sheets(movements, cover, **options), 1)
        ]
    )


def scan(text, turned=0):
    font = next(f"{folder}/Vera.ttf" for folder in rl_config.TTFSearchPath if "reportlab" in folder)
    image = Image.new("L", (1240, 1754), 255)
    ImageDraw.Draw(image).text((70, 170), "\n".join(_lines(text)), 0, ImageFont.truetype(font, 22), spacing=14)
    return ImageReader(image.rotate(turned))


def _draw_header(canvas, lines, top):
    canvas.setFont("Helvetica", 8)
    for place, line in enumerate(lines):
        canvas.drawString(17, top - 10 * place, line)


def pdf(*movements, cover="7 - Procedimento Comum Cível", encrypt=None, **options):
    canvas = Canvas(file := io.BytesIO(), A4, invariant=1, encrypt=encrypt)
    canvas.setCreator(f"Advogada Exportadora ({CPF})")
    for number, (text, of, stamp, bookmark) in enumerate(_sheets(movements, cover, **options), 1):
        if of and of.scanned:
            canvas.drawImage(scan(text, of.turned), 0, 0, *A4)
        else:
            body = canvas.beginText(60, 770)
            body.setFont("Helvetica", 11)
            body.textLines(_lines(text))
            canvas.drawText(body)
        if of:
            _draw_header(canvas, of.copy_of, 820)
            canvas.saveState()
            canvas.rotate(90)
            _draw_header(canvas, MARGIN, -565)
            canvas.restoreState()
        _draw_header(canvas, stamp, 820)
        canvas.drawString(545, 832, f"Página {number}")
        if bookmark:
            canvas.bookmarkPage(bookmark)
            canvas.addOutlineEntry(bookmark, bookmark)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def plain_pdf(*pages):
    """A page is a text, or a picture from `scan`."""
    canvas = Canvas(file := io.BytesIO(), A4, invariant=1)
    for page in pages:
        _draw_header(canvas, page.split("\n"), 800) if isinstance(page, str) else canvas.drawImage(page, 0, 0, *A4)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


INITIAL = File(
    "Petição Inicial",
    [
        f"EXCELENTÍSSIMO SENHOR JUIZ DE DIREITO\nMaria Fictícia, CPF {CPF}, vem propor\nAÇÃO DE INDENIZAÇÃO\n"
        "I - DOS FATOS\nA autora teve o nome inscrito por dívida que nunca contraiu.\n"
        "II - DA JUSTIÇA GRATUITA\nA autora não pode pagar as custas.",
        "III - DO DIREITO\nA inscrição indevida do nome da consumidora em cadastro de inadimplentes gera dano moral, "
        "que é presumido e dispensa a prova do prejuízo, pois a negativação a impediu de obter crédito no comércio.\n"
        "IV - DOS PEDIDOS\nRequer a condenação do réu em dez mil reais.",
    ],
)
ANSWER = "CONTESTAÇÃO\nPRELIMINARES\nO banco é parte ilegítima.\nDO MÉRITO\nNão há dano, pelo Tema Repetitivo 9002."
ANNULLING = (
    "ACÓRDÃO\nRELATÓRIO\nA apelante alega cerceamento de defesa.\nACORDAM os Desembargadores em dar provimento ao "
    "recurso, para anular a sentença e determinar a realização da prova pericial."
)


def first_instance(scanned=True):
    """Ends in the evidence phase, after its sentence was annulled. Movement 8 attaches another case's enforcement."""
    foreign = header("90.1", "EXTINTA A EXECUÇÃO OU O CUMPRIMENTO DA SENTENÇA", "Sentença", case=OTHER_CASE)
    return (
        ("JUNTADA DE PETIÇÃO DE INICIAL", File("Procuração"), INITIAL),
        ("DISTRIBUÍDO POR SORTEIO",),
        ("EXPEDIÇÃO DE CITAÇÃO", File("Citação")),
        ("JUNTADA DE PETIÇÃO DE CONTESTAÇÃO", File("Petição", [ANSWER], scanned)),
        ("JUNTADA DE PETIÇÃO DE IMPUGNAÇÃO À CONTESTAÇÃO", File("Petição")),
        ("JULGADA IMPROCEDENTE A AÇÃO", File("Sentença", ["SENTENÇA\nAnte o exposto, julgo improcedente o pedido."])),
        ("JUNTADA DE PETIÇÃO DE APELAÇÃO", File("Petição")),
        (
            "JUNTADA DE DOCUMENTO",
            File("Sentença", ["SENTENÇA\nJulgo extinta a execução, pois foi paga."], copy_of=foreign),
        ),
        ("RECEBIDOS OS AUTOS", File("Acórdão", [ANNULLING])),
        ("NOMEADO PERITO", File("Decisão", ["DECISÃO\nNomeio perito o senhor Bento Inventado."])),
    )
