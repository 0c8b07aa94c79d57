import json

import pytest

from atlas_assets.cases.extraction.documents import from_pages
from atlas_assets.cases.extraction.model import Page
from atlas_assets.cases.extraction.text import tidy
from atlas_assets.cases.phases.catalogue import phase_named
from atlas_assets.cases.phases.interpreter import RULES
from atlas_assets.errors import UsageError
from atlas_assets_tests.cases import exports
from atlas_assets_tests.cases.exports import OTHER_CASE, File

FILED = ("JUNTADA DE PETIÇÃO DE INICIAL", File("Petição Inicial"))
ANSWERED = [FILED, "JUNTADA DE PETIÇÃO DE CONTESTAÇÃO"]
JUDGED = [*ANSWERED, "JULGADA PROCEDENTE EM PARTE A AÇÃO"]
APPEALED = [*JUDGED, "JUNTADA DE PETIÇÃO DE APELAÇÃO"]
ENFORCED = [*JUDGED, "TRANSITADO EM JULGADO", "EVOLUÍDA A CLASSE DE PROCEDIMENTO COMUM PARA CUMPRIMENTO DE SENTENÇA"]


def interpret(movements, **options):
    return RULES["1"](exports.extraction(*(m if isinstance(m, tuple) else (m,) for m in movements), **options))


def acordao(text):
    return "JUNTADA DE ACÓRDÃO", File("Acórdão", [text])


CURRENT = {
    "a hearing that is only scheduled": ([FILED, "AUDIÊNCIA DE INSTRUÇÃO DESIGNADA"], [1]),
    "a hearing that was held": ([*ANSWERED, "AUDIÊNCIA DE INSTRUÇÃO E JULGAMENTO REALIZADA"], [4]),
    "a reply to the answer": ([*ANSWERED, "JUNTADA DE PETIÇÃO DE IMPUGNAÇÃO À CONTESTAÇÃO"], [3]),
    "a late summons": ([*ANSWERED, "NOMEADO PERITO", "EXPEDIÇÃO DE CITAÇÃO"], [4]),
    "saneamento only in the text": (
        [*ANSWERED, ("OUTRAS DECISÕES", File("Decisão", ["Fixo como pontos controvertidos a culpa."]))], [3],
    ),
    "an answer named only in its text": (
        [FILED, ("JUNTADA DE PETIÇÃO DE OUTROS", File("Petição", ["O réu vem apresentar\nCONTESTAÇÃO"]))], [2],
    ),
    "conclusos para sentença": ([*ANSWERED, "CONCLUSOS PARA SENTENÇA"], [2]),
    "an interlocutory appeal": (
        [*ANSWERED, "JUNTADA DE PETIÇÃO DE AGRAVO DE INSTRUMENTO", "JUNTADA DE PETIÇÃO DE CONTRARRAZÕES",
         acordao("ACORDAM em dar provimento.")], [2],
    ),
    "an interim seizure": ([FILED, "JUNTADA DE PENHORA REALIZADA SISBAJUD"], [1]),
    "an attached sentence": ([FILED, ("JUNTADA DE PETIÇÃO DE MANIFESTAÇÃO", File("Petição"), File("Sentença"))], [1]),
    "another case's sentence, filed by the clerk": (
        [FILED, ("JUNTADA DE SENTENÇA", File("Sentença", [f"Autos nº {OTHER_CASE}\nJulgo procedente."]))], [1],
    ),
    "a partial decision on the merits": (
        [*ANSWERED, ("JULGAMENTO ANTECIPADO PARCIAL DO MÉRITO", File("Sentença"))], [2],
    ),
    "embargos de declaração": ([*APPEALED, ("EMBARGOS DE DECLARAÇÃO NÃO ACOLHIDOS", File("Sentença"))], [7]),
    "a sentence sent out with a letter": ([*APPEALED, ("EXPEDIÇÃO DE OFÍCIO", File("Ofício"), File("Sentença"))], [7]),
    "a lay judge's draft": ([*ANSWERED, ("PROFERIDA DECISÃO POR JUIZ LEIGO", File("Projeto de sentença"))], [2]),
    "a criminal record in a civil case": ([*ANSWERED, "JUNTADA DE CERTIDÃO CRIMINAL"], [2]),
    "provisional enforcement": ([*APPEALED, "JUNTADA DE PETIÇÃO DE CUMPRIMENTO PROVISÓRIO DE SENTENÇA"], [6, 7]),
    "enforcement after the appeal": ([*APPEALED, *ENFORCED[3:], "EXPEDIÇÃO DE CITAÇÃO", "JUNTADA DE LAUDO"], [6]),
    "the sentence that ends an enforcement": ([*ENFORCED, ("HOMOLOGADA A TRANSAÇÃO", File("Sentença"))], [6]),
    "an annulment by name": ([*APPEALED, "ANULADA(O) A(O) SENTENÇA/ACÓRDÃO"], [3]),
    "an annulment for want of summons": ([*APPEALED, acordao("ACORDAM em cassar a sentença sem citação.")], [2]),
    "an annulment that was only asked for": (
        [*APPEALED, acordao("RELATÓRIO\nPede para anular a sentença.\nACORDAM em negar provimento.")], [7],
    ),
    "an annulment that was refused": (
        [*APPEALED, acordao("ACORDAM em rejeitar a preliminar de anulação da sentença.")], [7],
    ),
    "an annulment that follows a refusal of something else": (
        [*APPEALED, acordao("ACORDAM em não conhecer do recurso e, de ofício, anular a sentença.")], [3],
    ),
    "an annulment with the merits decided at once": (
        [*APPEALED, acordao("ACORDAM em cassar a sentença e, madura a causa, julgar procedente o pedido.")], [7],
    ),
    "a second sentence": ([*APPEALED, acordao(exports.ANNULLING), "JULGADA IMPROCEDENTE A AÇÃO"], [5]),
    "judgment turned into evidence": ([*ANSWERED, "CONVERTIDO(A) O(A) JULGAMENTO EM DILIGÊNCIA"], [4]),
    "archived": ([*ENFORCED, "ARQUIVADO DEFINITIVAMENTE"], []),
    "reopened": ([*ENFORCED, "ARQUIVADO DEFINITIVAMENTE", "PROCESSO DESARQUIVADO"], [6]),
    "a paper case, digitised": (
        [("DIGITALIZAÇÃO DO PROCESSO", File("Petição Inicial"), File("Contestação"), File("Sentença"))], [5],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CURRENT)
def test_the_current_phase(case):
    movements, expected = CURRENT[case]

    assert [phase.number for phase in interpret(movements).phases if phase.status == "current"] == expected


def test_an_annulled_sentence_sends_the_case_back_and_an_attached_case_moves_nothing():
    found = interpret(exports.first_instance())

    assert [phase_named(name).number for name in found.path] == [1, 2, 3, 5, 7, 4]
    initial, *_, sentence, enforcement, _ = found.phases
    assert [(e.movement_number, e.page_start, e.page_end) for e in initial.evidence] == [("1.2", 4, 5), ("2.0", 6, 6)]
    assert [(e.annulled, e.note) for e in sentence.evidence] == [(True, "Anulada no mov. 9.1")]
    assert (enforcement.status, enforcement.next_steps) == ("not_observed", [])
    assert all(step["article"].startswith("CPC, art") for step in initial.next_steps)


def test_a_civil_class_is_not_criminal_for_the_letters_in_its_name():
    assert interpret([FILED], cover="96 - Discriminatória").path == ["postulacao_inicial"]


def test_an_execution_suit_starts_in_enforcement():
    found = interpret([FILED, "EXPEDIÇÃO DE CITAÇÃO"], cover="1116 - Execução Fiscal")

    assert found.path == ["cumprimento_execucao"]


@pytest.mark.parametrize(
    ("movements", "options", "reason"),
    [
        ([FILED, "RECEBIDA A DENÚNCIA"], {}, "penal"),
        ([FILED], {"cover": "202 - Agravo de Instrumento", "docket": "Recurso"}, "Agravo"),
        (["RECEBIDOS OS AUTOS"], {}, "Nenhuma movimentação"),
    ],
)
def test_a_case_outside_the_phases_says_so(movements, options, reason):
    found = interpret(movements, **options)

    assert reason in found.outside
    assert {phase.status for phase in found.phases} == {"not_observed"}


def test_the_real_appeal_is_in_the_appeal_phase_alone(real):
    rows = map(json.loads, (real / "cases/projudi-tjpr-export-pages.jsonl").read_text().splitlines())

    found = RULES["1"](from_pages([Page(row["page"], tidy(row["text"])) for row in rows]))

    assert found.path == found.current_phases == ["transicao_recursal"]


def test_a_phase_is_named_as_people_type_it():
    assert {phase_named(name).number for name in (2, " 2", "RESPOSTA DO REU", "resposta_reu", "Resposta do Réu")} == {2}
    with pytest.raises(UsageError, match="not a phase"):
        phase_named("8")
