"""The type of each file of a movement.

The movement's name covers all its files, and a file's label is loose text. So a party's movement has one
petition, and whatever else it carries is an attachment, even a file labelled `Sentença`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from atlas_assets.cases.extraction.split import Part
from atlas_assets.cases.extraction.text import CNJ_NUMBER, plain


class Kind(NamedTuple):
    type: str
    subtype: str
    signal: str


def _table(**patterns: str) -> list[tuple[str, re.Pattern[str]]]:
    """The first pattern that matches wins. They are matched against text with no accents or punctuation."""
    return [(name, re.compile(rf"\b(?:{pattern})")) for name, pattern in patterns.items()]


_PETITIONS = _table(
    contrarrazoes="contra ?r?razoes|contraminuta",
    replica="replica|impugnacao (?:a|da) contestacao",
    impugnacao_cumprimento="impugnacao (?:ao|a) (?:cumprimento|execucao|penhora)|embargos a execucao|excecao de pre",
    cumprimento_sentenca="(?:cumprimento|execucao|liquidacao) (?:provisori[oa] |definitiv[oa] )?d[ea] sentenca",
    embargos_declaracao="embargos (?:de declaracao|declaratorios)",
    agravo_instrumento="agravo de instrumento",
    recurso_superior="recurso (?:especial|extraordinario)|agravo (?:interno|regimental)",
    apelacao="apelacao|recurso (?:inominado|adesivo)",
    contestacao="contestacao",
    reconvencao="reconvencao",
    especificacao_provas="especificacao d[ea]s? provas|rol de testemunhas|quesitos",
    alegacoes_finais="alegacoes finais|razoes finais|memoriais",
    emenda_inicial="emenda",
    inicial="(?:peticao (?:de )?)?inicial|exordial",
)
_DECISIONS = _table(
    acordao="acordao|decisao monocratica|voto",
    saneamento="saneamento|saneador",
    sentenca="(?<!cumprimento de )(?<!execucao de )(?<!projeto de )sentenca"
    "|julgad[ao]s? .*procedente|extint[oa] (?:o processo|a execucao)",
    decisao_interlocutoria="decisao|liminar",
    despacho="despacho",
)
_ACTS = _table(
    certidao="certidao",
    ata_audiencia="(?:ata|termo)s? d[ea] audiencia|ata$|audiencia",
    laudo="laudo|pericia",
    citacao="citacao",
    intimacao="intimacao",
    mandado="mandado",
    oficio="oficio",
    alvara="alvara",
    ato_ordinatorio="ato ordinatorio",
    parecer="parecer",
    calculo="calculo|conta de custas",
    constricao="penhora|bacen ?jud|sisbajud|renajud",
)
_ATTACHMENTS = _table(
    procuracao="procuracao|substabelecimento",
    custas="guia|custas|preparo|funjus",
    jurisprudencia="jurisprudencia|precedente|paradigma",
    comprovante="comprovante|recibo|extrato|protocolo",
    identificacao=r"rg\b|cpf|cnh|cnpj|identidade|documentos? pessoa|contrato social|ctps",
    contrato="contrato|cedula",
    calculo="calculo|planilha|demonstrativo",
    declaracao="declaracao de",
)
_BY_A_PARTY = re.compile(r"juntada de (?:peticao|documento|procuracao|substabelecimento)|peticao (?:enviada|inicial)")
_CLERICAL = re.compile("expedi|juntada d[eao] (?!acordao|decisao|despacho|sentenca)")
_DIGITISED = re.compile("digitaliza")
_ADDRESSED = re.compile(r"\b(?:excelentissim|exm[oa]|ao (?:douto |d |mm )?juizo|meritissim|egregi)")
_FILED_UNDER = re.compile(rf"(?i:autos|processo|recurso|apelação|agravo)[^\d]{{0,40}}({CNJ_NUMBER.pattern})")
_HEAD = 1500


def _first(table: list[tuple[str, re.Pattern[str]]], text: str) -> str | None:
    return next((name for name, pattern in table if pattern.search(text)), None)


def _titles(part: Part) -> str:
    """The words in capitals at the top, which is how a document names itself."""
    return plain(" ".join(word for word in part.text[:_HEAD].split() if word.isupper() or len(word) < 3))


def is_copy(part: Part, case: str) -> bool:
    """It bears a second stamp, or is headed by another case's number and never gives this one."""
    if part.stamp.case != case or part.copied_pages * 2 > len(part.pages):
        return True
    heading = _FILED_UNDER.search(part.text[:_HEAD])
    return bool(heading and heading[1] != case and case not in part.text)


def _petition(files: Sequence[Part]) -> Part | None:
    """The initial petition need not be the first file, and a petition may cite another case's number."""

    def rank(part: Part) -> int:
        label, named = plain(part.stamp.label or ""), _first(_PETITIONS, plain(part.stamp.name or ""))
        if part.copied_pages * 2 > len(part.pages):
            return 0
        if (subtype := _first(_PETITIONS, label)) or label.startswith(("peticao", "manifestacao", "razoes")):
            return 5 if subtype and subtype == named else 4 if not subtype else 3
        if _ADDRESSED.search(plain(part.text[:400])):
            return 2
        return int(not any(_first(table, label) for table in (_ATTACHMENTS, _DECISIONS, _ACTS)))

    best = max(files, key=rank)
    return best if rank(best) > (0 if "peticao" in plain(best.stamp.name or "") else 1) else None


def _of_petition(part: Part) -> Kind:
    clues = (("type_from_movement", part.stamp.name), ("type_from_label", part.stamp.label))
    for signal, text in clues:
        if subtype := _first(_PETITIONS, plain(text or "")):
            return Kind("peticao", subtype, signal)
    # A heading often names the action or an earlier filing, so the title must follow the verb that files it.
    filed = re.search(r"\b(?:apresentar|oferecer|interpor|opor|requerer|promover) (.{0,60})", plain(part.text[:_HEAD]))
    if filed and (subtype := _first(_PETITIONS, filed[1])) and subtype == _first(_PETITIONS, _titles(part)):
        return Kind("peticao", subtype, "type_from_text")
    return Kind("peticao", "outra", "type_from_movement")


def _of_attachment(part: Part, case: str) -> Kind:
    label = plain(part.stamp.label or "")
    subtype = _first(_ATTACHMENTS, label)
    if subtype != "jurisprudencia" and is_copy(part, case):
        return Kind("anexo", "copia_de_autos", "attached_copy")
    if not subtype and (_first(_DECISIONS, label) or _first(_PETITIONS, label)):
        return Kind("anexo", "copia_de_peca", "attached_copy")
    return Kind("anexo", subtype or _first(_ACTS, label) or "outro", "type_from_label" if label else "type_unknown")


def _of_court(part: Part, case: str, first: bool) -> Kind:
    """A later file of a movement is typed by its own label only."""
    label, name = plain(part.stamp.label or ""), plain(part.stamp.name or "")
    # The court's own decision may misquote the number; only a second stamp or a mere filing makes it a copy.
    filed = name.startswith(("juntada", "traslad")) and part.stamp.docket != "Recurso"
    if (filed or part.copied_pages or part.stamp.case != case) and is_copy(part, case):
        return _of_attachment(part, case)
    if _DIGITISED.search(name) and (subtype := _first(_PETITIONS, label)):
        return Kind("peticao", subtype, "type_from_label")
    # What the clerk sends out or files carries copies of earlier decisions. An acórdão does arrive that way.
    decision = _first(_DECISIONS, label)
    if "copia" in label or (_CLERICAL.match(name) and decision not in (None, "acordao") and not _first(_ACTS, label)):
        return _of_attachment(part, case)
    clues = [("type_from_label", label)]
    if first:
        clues += [("type_from_movement", name), ("type_from_text", _titles(part))]
    for signal, text in clues:
        if (subtype := _first(_ACTS, text)) and not re.match("decisao|despacho|sentenca|acordao", text):
            return Kind("prova" if subtype == "laudo" else "ato", subtype, signal)
        if subtype := _first(_DECISIONS, text):
            if subtype in ("decisao_interlocutoria", "despacho") and _first(_DECISIONS, name) == "saneamento":
                subtype = "saneamento"
            return Kind("decisao", subtype, signal)
        if text is label and _first(_ATTACHMENTS, label):
            return _of_attachment(part, case)
    return Kind("outro", "outro", "type_unknown") if first else _of_attachment(part, case)


def kinds(files: Sequence[Part], case: str) -> list[Kind]:
    """For the files of one movement, in order."""
    if not files:
        return []
    if _BY_A_PARTY.match(plain(files[0].stamp.name or "")) and files[0].stamp.case == case:
        petition = _petition(files)
        return [_of_petition(part) if part is petition else _of_attachment(part, case) for part in files]
    return [_of_court(part, case, part.stamp.file == files[0].stamp.file) for part in files]
