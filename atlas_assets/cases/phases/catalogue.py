"""The seven phases, each with the next steps that the CPC (Lei 13.105/2015) gives it."""

from typing import NamedTuple

from atlas_assets.brazil.names import fold
from atlas_assets.errors import UsageError


class Step(NamedTuple):
    action: str
    article: str


class Phase(NamedTuple):
    number: int
    id: str
    label: str
    steps: tuple[Step, ...]


def _phase(number: int, label: str, steps: dict[str, str]) -> Phase:
    identifier = "_".join(word for word in fold(label).split() if word not in ("do", "de", "e"))
    return Phase(number, identifier, label, tuple(Step(action, f"CPC, {article}") for article, action in steps.items()))


PHASES = INITIAL, ANSWER, ORGANISATION, EVIDENCE, SENTENCE, ENFORCEMENT, APPEAL = (
    _phase(1, "Postulação Inicial", {
        "arts. 319 e 320": "Conferir os requisitos da petição inicial e os documentos indispensáveis",
        "art. 321": "Se determinada, emendar a inicial em 15 dias",
        "arts. 238 e 334": "Acompanhar a citação e a designação da audiência de conciliação",
    }),
    _phase(2, "Resposta do Réu", {
        "arts. 335 a 337": "Contestar em 15 dias, com as preliminares e toda a matéria de defesa",
        "art. 344": "Se não houver contestação, verificar a revelia e seus efeitos",
        "arts. 350 e 351": "Manifestar-se sobre a contestação em 15 dias",
    }),
    _phase(3, "Saneamento e Organização", {
        "arts. 355 e 356": "Avaliar o julgamento antecipado, total ou parcial, do mérito",
        "art. 357, § 1º": "Pedir esclarecimentos ou ajustes na decisão de saneamento em 5 dias",
        "art. 357, § 4º": "Se deferida prova testemunhal, apresentar o rol no prazo fixado, de até 15 dias",
    }),
    _phase(4, "Instrução Probatória", {
        "art. 465, § 1º": "Nomeado o perito, indicar assistente técnico e apresentar quesitos em 15 dias",
        "art. 477, § 1º": "Manifestar-se sobre o laudo em 15 dias",
        "art. 364": "Encerrada a instrução, apresentar razões finais",
    }),
    _phase(5, "Sentença de Primeiro Grau", {
        "arts. 1.022 e 1.023": "Avaliar embargos de declaração, em 5 dias",
        "arts. 1.003, § 5º, e 1.009": "Avaliar apelação, em 15 dias",
        "arts. 513 e 523": "Com o trânsito em julgado, requerer o cumprimento da sentença",
    }),
    _phase(6, "Cumprimento/Execução", {
        "arts. 523 e 829": "Acompanhar o prazo de pagamento: 15 dias no cumprimento, 3 na execução extrajudicial",
        "arts. 525 e 915": "Avaliar impugnação ou embargos à execução, em 15 dias",
        "arts. 835 e 854": "Sem pagamento, requerer a penhora, de preferência em dinheiro",
        "art. 924, II": "Satisfeita a obrigação, requerer a extinção",
    }),
    _phase(7, "Transição Recursal", {
        "art. 1.010, §§ 1º e 3º": "Na apelação, apresentar contrarrazões em 15 dias e acompanhar a remessa ao tribunal",
        "arts. 520 e 1.012": "Verificar o efeito suspensivo e o cabimento do cumprimento provisório",
        "arts. 1.029, 1.030 e 1.042": "Avaliar recurso especial ou extraordinário e acompanhar sua admissão",
    }),
)  # fmt: skip


def phase_named(name: str | int) -> Phase:
    """By number, id or label, in any case and with or without accents."""
    for phase in PHASES:
        if fold(str(name)) in (str(phase.number), fold(phase.id), fold(phase.label)):
            return phase
    raise UsageError(f"{str(name)[:60]!r} is not a phase: use 1 to 7, or one of {', '.join(p.id for p in PHASES)}")
