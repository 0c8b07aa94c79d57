"""Walks the movements in order. The current phase is where they leave the case, not the highest one seen."""

import itertools
import re
from collections.abc import Callable
from datetime import date
from typing import Literal

import msgspec

from atlas_assets.cases.extraction.model import Document, Extraction
from atlas_assets.cases.extraction.text import plain
from atlas_assets.cases.phases import signals
from atlas_assets.cases.phases.catalogue import (
    ANSWER,
    APPEAL,
    ENFORCEMENT,
    EVIDENCE,
    INITIAL,
    ORGANISATION,
    PHASES,
    SENTENCE,
    Phase,
)
from atlas_assets.cases.phases.signals import Act, Signal


class Evidence(msgspec.Struct):
    document_id: str
    movement_number: str
    movement_name: str | None
    movement_time: date | None
    page_start: int
    page_end: int
    basis: str
    note: str | None = None
    annulled: bool = False


class Finding(msgspec.Struct):
    """`not_observed` does not mean skipped: an export may be partial, and wordings vary."""

    number: int
    id: str
    label: str
    status: Literal["current", "observed", "not_observed"]
    evidence: list[Evidence]
    next_steps: list[dict[str, str]]


class Interpretation(msgspec.Struct, kw_only=True):
    """An appeal and a provisional enforcement can be current at once. `outside` is why no phase applies."""

    outside: str | None
    closed: bool
    current_phases: list[str]
    path: list[str]
    phases: list[Finding]


_BEFORE_SENTENCE = {Act.FILING: INITIAL, Act.ANSWER: ANSWER, Act.ORGANISING: ORGANISATION, Act.EVIDENCE: EVIDENCE}
_CRIMINAL_CLASS = re.compile(r"penal|\bpena\b|\bcrim|inquerito policial|prisao|termo circunstanciado|habeas corpus")
_CRIMINAL_MOVEMENT = re.compile(
    r"(?:recebida|oferecida|rejeitada) a denuncia\b|(?:execucao|transacao) penal|punibilidade|resposta a acusacao"
    r"|prisao (?:preventiva|em flagrante)|sentenca (?:absolutoria|condenatoria)"
)
_EXECUTION_SUIT = re.compile(
    r"(?<!embargos a )execucao (?:fiscal|de titulo|por quantia certa)|cumprimento.{0,12} de sentenca"
)


class _Walk:
    def __init__(self, execution_suit: bool) -> None:
        self.execution_suit = execution_suit
        self.evidence: dict[Phase, list[Evidence]] = {phase: [] for phase in PHASES}
        self.current: set[Phase] = set()
        self.path: list[Phase] = []
        self.closed = False

    @property
    def decided(self) -> bool:
        return bool(self.current & {SENTENCE, ENFORCEMENT, APPEAL})

    def cite(self, phase: Phase, signal: Signal, note: str | None = None) -> None:
        d, cited = signal.document, self.evidence[phase]
        if cited and cited[-1].document_id == d.id:
            cited.pop()
        where = d.id, d.movement_number, d.movement_name, d.movement_time, d.page_start, d.page_end
        cited.append(Evidence(*where, signal.basis, note))

    def enter(self, phase: Phase, signal: Signal, beside: Phase | None = None, note: str | None = None) -> None:
        self.cite(phase, signal, note)
        self.path += [phase] * (phase not in self.current)
        self.current = {phase} | {other for other in self.current if other is beside}
        self.closed = False

    def take(self, signal: Signal) -> None:
        act = signal.act
        if phase := _BEFORE_SENTENCE.get(act):
            self._prepare(phase, signal)
        elif act is Act.SENTENCE and ENFORCEMENT not in self.current:
            self.enter(SENTENCE, signal)
        elif act in (Act.SENTENCE, Act.ENFORCEMENT_ENDED):
            self.enter(ENFORCEMENT, signal, note="Sentença na fase de cumprimento ou execução")
        elif act is Act.ENFORCEMENT and ENFORCEMENT not in self.current:
            self.enter(ENFORCEMENT, signal)
        elif act in (Act.ENFORCEMENT, Act.PROVISIONAL_ENFORCEMENT):
            self.enter(ENFORCEMENT, signal, APPEAL)
        elif act is Act.APPEAL and (self.decided or not self.current or signal.document.subtype == "apelacao"):
            self.enter(APPEAL, signal, ENFORCEMENT)
        elif act is Act.SEIZURE and ENFORCEMENT in self.current:
            self.cite(ENFORCEMENT, signal)
        elif act is Act.IN_APPEAL and APPEAL in self.current:
            self.cite(APPEAL, signal)
        elif act is Act.ANNULMENT and (self.decided or not self.current):
            self._annul(signal)
        elif act is Act.BACK_TO_EVIDENCE and not self.decided:
            self.enter(EVIDENCE, signal, note="Julgamento convertido em diligência")
        elif act is Act.FINAL and self.decided:
            self._become_final(signal)
        elif act in (Act.ARCHIVED, Act.REOPENED):
            self.closed = act is Act.ARCHIVED

    def _prepare(self, phase: Phase, signal: Signal) -> None:
        """A late summons does not take a case back, and one after the sentence belongs to what follows it."""
        if self.execution_suit:
            self.enter(ENFORCEMENT, signal, APPEAL)
        elif not self.decided:
            if all(phase.number >= other.number for other in self.current) or signal.document.subtype == "saneamento":
                self.enter(phase, signal)
            else:
                self.cite(phase, signal)

    def _annul(self, signal: Signal) -> None:
        for sentence in self.evidence[SENTENCE]:
            if not sentence.annulled:
                sentence.annulled, sentence.note = True, f"Anulada no mov. {signal.document.movement_number}"
        if APPEAL in self.current:
            self.cite(APPEAL, signal, "Anula a sentença")
        back = EVIDENCE if re.search(r"instrucao|\bprova|perici|cerceamento", signal.words) else ORGANISATION
        back = ANSWER if re.search(r"\bcitacao", signal.words) else back
        self.enter(ENFORCEMENT if self.execution_suit else back, signal, note="Retorno após a anulação da sentença")

    def _become_final(self, signal: Signal) -> None:
        if ENFORCEMENT in self.current:
            self.enter(ENFORCEMENT, signal, note="Trânsito em julgado")
        else:
            self.enter(SENTENCE if self.evidence[SENTENCE] else APPEAL, signal, note="Trânsito em julgado")


def _movements(extraction: Extraction) -> list[list[Document]]:
    """In the order in which they happened, whatever the order of the export."""
    own = [document for document in extraction.documents if document.case_number == extraction.case_number]
    groups = [list(group) for _, group in itertools.groupby(own, lambda d: (d.docket, d.movement))]
    dated = len({d.docket for d in own}) > 1 and all(d.movement_time for d in own)
    return sorted(groups, key=lambda group: (group[0].movement_time if dated else group[0].docket, group[0].movement))


def _outside(extraction: Extraction, names: str) -> str | None:
    case_class = plain(extraction.case_class or "")
    if extraction.system == "seeu" or _CRIMINAL_CLASS.search(case_class) or _CRIMINAL_MOVEMENT.search(names):
        return "Processo penal ou de execução penal: as sete fases são do processo civil."
    first = next((d for d in extraction.documents if d.type == "peticao" and d.docket == "Recurso"), None)
    if "agravo de instrumento" in case_class or (first and first.subtype == "agravo_instrumento"):
        return "Agravo de instrumento: tem autos próprios e não altera a fase do processo de origem (CPC, art. 1.015)."
    if "carta precatoria" in case_class:
        return "Carta precatória: a fase é a do processo de origem."
    return None


def _is_execution_suit(extraction: Extraction) -> bool:
    """A cover shows today's class, and an ordinary case changes class when its enforcement begins."""
    if any(d.subtype in ("contestacao", "saneamento") and d.type != "anexo" for d in extraction.documents):
        return False
    initial = next((d.text[:1500] for d in extraction.documents if d.subtype == "inicial"), "")
    titles = " ".join(word for word in initial.split() if word.isupper())
    case_class = re.sub("cumprimento.*", "", plain(extraction.case_class or ""))
    return bool(_EXECUTION_SUIT.search(f"{case_class} {plain(titles)}")) and "embargos" not in case_class


def _version_1(extraction: Extraction) -> Interpretation:
    movements = _movements(extraction)
    walk = _Walk(_is_execution_suit(extraction))
    outside = _outside(extraction, " ".join(plain(group[0].movement_name or "") for group in movements))
    appeal_alone = all(group[0].docket == "Recurso" for group in movements)
    for group in [] if outside else movements:
        for signal in signals.of_movement(group):
            closes = signal.act in (Act.ARCHIVED, Act.REOPENED)
            if appeal_alone and not closes:  # all that happens in an appeal's docket, even its distribution
                walk.enter(APPEAL, signal, note="Anula a sentença" if signal.act is Act.ANNULMENT else None)
            elif appeal_alone or not (closes and group[0].docket == "Recurso"):
                walk.take(signal)
    if appeal_alone and not (outside or walk.current):
        walk.enter(APPEAL, Signal(Act.APPEAL, movements[0][0], "movimentacao"), note="Autos de recurso")
    if not (outside or walk.current):
        outside = "Nenhuma movimentação ou documento da exportação indica uma das sete fases."
    current = set() if walk.closed else walk.current
    findings = [
        Finding(
            phase.number,
            phase.id,
            phase.label,
            "current" if phase in current else "observed" if evidence else "not_observed",
            evidence,
            [step._asdict() for step in phase.steps] if evidence else [],
        )
        for phase, evidence in walk.evidence.items()
    ]
    return Interpretation(
        outside=outside,
        closed=walk.closed,
        current_phases=[phase.id for phase in PHASES if phase in current],
        path=[phase.id for phase in walk.path],
        phases=findings,
    )


# A change in what any case gives is a new version, beside the earlier ones.
RULES: dict[str, Callable[[Extraction], Interpretation]] = {"1": _version_1}
