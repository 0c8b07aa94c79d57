"""What one movement says about the case. PDFs print a movement's name and never its code, so these are wordings."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from atlas_assets.cases.extraction.model import Document
from atlas_assets.cases.extraction.text import plain


class Act(Enum):
    FILING = auto()
    ANSWER = auto()
    ORGANISING = auto()
    EVIDENCE = auto()
    SENTENCE = auto()
    ENFORCEMENT = auto()
    PROVISIONAL_ENFORCEMENT = auto()
    SEIZURE = auto()  # also an interim measure, so it only shows an enforcement that has begun
    ENFORCEMENT_ENDED = auto()
    APPEAL = auto()
    IN_APPEAL = auto()  # belongs to any kind of appeal, so it only shows one that has begun
    ANNULMENT = auto()
    BACK_TO_EVIDENCE = auto()
    FINAL = auto()
    ARCHIVED = auto()
    REOPENED = auto()
    NONE = auto()


class Signal(NamedTuple):
    act: Act
    document: Document
    basis: str  # `movimentacao`, `documento` or `texto`
    words: str = ""  # of an annulment, which say where the case goes back to


# The first that matches wins, so wordings that merely quote a phase come first.
_NAMES = [
    (act, re.compile(rf"\b(?:{pattern})"))
    for act, pattern in (
        (Act.NONE, r"embargos de declaracao|agravo de instrumento|conclusos?\b|decorrido|leitura de intimacao"
                   r"|(?:expedicao de|confirmada a) intimacao|renuncia de prazo|julgamento antecipado parcial"
                   r"|parcial d[eo] merito|audiencia.*(?:designada|cancelada|nao realizada|negativa)"),
        (Act.ANNULMENT, r"(?:anulad|cassad|desconstituid)\w*(?: \w{1,2})* sentenca|anulacao de sentenca"
                        r"|sentenca (?:anulada|cassada|desconstituida)"),
        (Act.BACK_TO_EVIDENCE, r"julgamento em diligencia"),
        (Act.ENFORCEMENT_ENDED, r"extin\w+ (?:a|da|o|do) (?:execucao|cumprimento)"),
        (Act.PROVISIONAL_ENFORCEMENT, r"(?:cumprimento|execucao) provisori"),
        (Act.ENFORCEMENT, r"(?:cumprimento|execucao|liquidacao) (?:definitiv\w )?d[ea] sentenca"
                          r"|(?:execucao|liquidacao) iniciada|iniciada a (?:execucao|liquidacao)"),
        (Act.SEIZURE, r"penhora|bacen ?jud|sisbajud|renajud|bloqueio|leilao|precatorio|requisicao de pequeno"),
        (Act.FINAL, r"transit\w+ em julgado"),
        (Act.REOPENED, r"desarquiva|reativa"),
        (Act.ARCHIVED, r"arquivad\w+ definitiva|arquivamento definitivo|baixa definitiva"),
        (Act.IN_APPEAL, r"contra ?r?razoes|acordao|d[ao] instancia superior|(?:des|nao )?provido"),
        (Act.APPEAL, r"apelacao|recurso (?:inominado|adesivo|especial|extraordinario)|remessa necessaria"
                     r"|area recursal|em grau de recurso|para (?:a )?(?:instancia superior|turma recursal)"
                     r"|recebido o recurso"),
        (Act.SENTENCE, r"julgad\w+ .*procedente|(?:im)?procedencia|extinto o processo|homologada a transacao"
                       r"|prejudicada a acao|indeferida a peticao inicial"
                       r"|declarada decadencia|homologada a (?:desistencia|renuncia)"
                       r"|proferida (?:a )?sentenca|homolog.* juiz leigo|juiz leigo homolog"
                       r"|(?:concedida|denegada)(?: em parte)? a seguranca"),
        (Act.EVIDENCE, r"audiencia (?:de instrucao|una)|nomeado perito|laudo|alegacoes finais|pericia"),
        (Act.ORGANISING, r"saneamento|saneador|impugnacao a contestacao|replica|especificacao de provas"),
        (Act.ANSWER, r"contestacao|reconvencao|citacao|revelia|audiencia d[eo] (?:conciliacao|mediacao|art 334)"),
        (Act.FILING, r"peticao (?:de )?inicial|emenda a|distribuido"),
    )
]  # fmt: skip
_SUBTYPES = {
    **dict.fromkeys(("inicial", "emenda_inicial"), Act.FILING),
    **dict.fromkeys(("contestacao", "reconvencao", "citacao"), Act.ANSWER),
    **dict.fromkeys(("replica", "especificacao_provas", "saneamento"), Act.ORGANISING),
    **dict.fromkeys(("laudo", "alegacoes_finais"), Act.EVIDENCE),
    **dict.fromkeys(("apelacao", "recurso_superior"), Act.APPEAL),
    **dict.fromkeys(("contrarrazoes", "acordao"), Act.IN_APPEAL),
    **dict.fromkeys(("impugnacao_cumprimento", "constricao"), Act.SEIZURE),
    "sentenca": Act.SENTENCE,
    "cumprimento_sentenca": Act.ENFORCEMENT,
}
_ANNULS = re.compile(
    r"\b(?:anul|cass|desconstitu)(?:ar|ir|o|ando|indo|ada|ida|acao)(?: se)?(?: de oficio)?"
    r" d?a (?:r |respeitavel )?sentenca"
    r"|sentenca (?:\w+ )?(?:anulada|cassada|desconstituida)"
    r"|(?:declar|reconhec)\w+ (?:de oficio )?a nulidade da (?:r )?sentenca"
)
_DENIED = re.compile(r"\b(?:nao|sem|rejeit\w+|afast\w+|indef\w+|pedido de|preliminar de|pretensao de)(?: \w+){0,6} $")
_NEXT_ORDER = re.compile(r"\b(?:e|mas) (?:de oficio )?$")  # what was denied ends here: "não conhecer e anular"
# CPC, art. 1.013, § 3º: the court annuls the sentence and decides in its place, so the case does not go back.
_DECIDED_AT_ONCE = re.compile(r"causa madura|1 ?013|julg(?:ar|ando)(?: \w+){0,3} (?:im)?procedente")
_RULINGS = (
    (Act.BACK_TO_EVIDENCE, re.compile(r"converto o (?:julgamento|feito) em diligencia")),
    (Act.ORGANISING, re.compile(r"(?:declaro|dou)(?: \w+){0,3} saneado|fixo(?: \w+){0,3} pontos controvertidos")),
    (Act.EVIDENCE, re.compile(r"nomeio(?: \w+){0,4} perit[oa]|(?:declaro|dou por) encerrada a instrucao")),
)


def _annulment(document: Document) -> Signal | None:
    """Only the ruling counts: the report of any appeal repeats that the appellant asked for an annulment."""
    ruling = plain(" ".join(s.text for s in document.key_sections if s.name == "decisao"))
    for match in () if _DECIDED_AT_ONCE.search(ruling) else _ANNULS.finditer(ruling):
        before = ruling[max(0, match.start() - 90) : match.start()]
        if _NEXT_ORDER.search(before) or not _DENIED.search(before):
            return Signal(Act.ANNULMENT, document, "texto", ruling[match.start() :])
    return None


def _in_text(document: Document) -> Signal | None:
    if document.subtype == "acordao":
        return _annulment(document)
    if document.subtype in ("decisao_interlocutoria", "despacho"):
        text = plain(document.text)
        return next((Signal(act, document, "texto") for act, words in _RULINGS if words.search(text)), None)
    return None


def of_movement(documents: Sequence[Document]) -> list[Signal]:
    """Its name speaks first, then its own files. An attachment or a copy says nothing."""
    own = [d for d in documents if d.kind == "file" and d.type != "anexo" and not d.attached_copy]
    name = plain(documents[0].movement_name or "")
    named = next((act for act, pattern in _NAMES if pattern.search(name)), None)
    if named is Act.NONE:
        return []
    written = [signal for signal in map(_in_text, own) if signal]
    if named is Act.ANNULMENT:
        return written or [Signal(named, (own or documents)[0], "movimentacao")]
    if named is Act.ENFORCEMENT and any("cumprimento provisorio" in plain(d.text[:1500]) for d in own):
        named = Act.PROVISIONAL_ENFORCEMENT
    if named:
        return [Signal(named, (own or documents)[0], "movimentacao"), *written]
    return [*(Signal(_SUBTYPES[d.subtype], d, "documento") for d in own if d.subtype in _SUBTYPES), *written]
