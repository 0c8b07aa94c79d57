"""Rule 15: works that ObrasGov shows as stopped, or as still in progress long after their planned end."""

import itertools
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.brazil.money import spelled
from atlas_assets.brazil.names import fold
from atlas_assets.domain.tables.works import EXECUTION, LOADS, PROJECTS, WORKS
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step, collect_command, policy
from atlas_assets.rules.tally import tally

_GRACE = policy("dias_de_tolerancia", 90, "dias após o fim previsto a partir dos quais a obra merece exame")
_FIRST_YEAR = policy("primeiro_ano_plausivel", 1990, "um fim previsto anterior é tratado como data de preenchimento")
_LAST_YEAR = policy("ultimo_ano_plausivel", 2098, "um fim previsto posterior é tratado como data de preenchimento")
_PARAMETERS = (_GRACE, _FIRST_YEAR, _LAST_YEAR)
_STOPPED = (State.REV, "paralisado(s) ou inacabado(s)")
Work = dict[str, Any]


def _deadline(facts: Facts, work: Work) -> date | None:
    """None when the planned end is missing or is a placeholder."""
    start, end = work["data_inicio_prevista"], work["data_fim_prevista"]
    grace, first, last = (int(facts.always(parameter.name).value) for parameter in _PARAMETERS)
    usable = end and first <= end.year <= last and not (start and end <= start)
    return end + timedelta(grace) if usable else None


def _outcome(work: Work, deadline: date | None, seen: date) -> tuple[State, str]:
    status = fold(work["situacao"] or "")
    if status in ("concluida", "cancelada"):
        return State.NA, "concluído(s) ou cancelado(s)"
    if status in ("paralisada", "inacabada"):
        return _STOPPED
    if status not in ("em execucao", "cadastrada"):
        return State.INS, "com situação ausente ou desconhecida"
    if not deadline:
        return State.INS, "sem datas previstas utilizáveis"
    if seen <= deadline:
        return State.OK, "dentro do prazo previsto e da tolerância"
    if status == "cadastrada":
        return State.INS, "com o prazo vencido, mas apenas cadastrado(s), o que não mostra atraso"
    return State.REV, "em execução depois do prazo previsto e da tolerância"


def _finding(facts: Facts, work: Work, deadline: date | None, stopped: bool, progress: list[Work]) -> Comparison:
    name = f"“{work['nome'] or work['id_projeto']}”"
    steps = [Step("Situação no ObrasGov", work["situacao"]), Step("Fim previsto", work["data_fim_prevista"])]
    if stopped:
        said = f"{name} consta como {work['situacao'].lower()}. Uma paralisação de mais de um mês exige aviso público."
    else:
        steps.append(Step("Fim previsto + tolerância", deadline))
        said = (
            f"{name} tinha fim previsto para {work['data_fim_prevista']:%d/%m/%Y}, e ainda constava em execução "
            f"depois de {deadline:%d/%m/%Y}. O contrato pode ter sido prorrogado, ou o cadastro estar desatualizado."
        )
    if (done := work["percentual_executado"]) is not None:
        steps.append(Step("Execução física informada", done, "%"))
        said += f" A execução física informada é de {spelled(done)}%."
    if work["responsavel"]:
        said += f" Responsável no cadastro: {work['responsavel']}."
    planned = work["valor_previsto"]
    return Comparison(
        work["ente_codigo"],
        work["ano"],
        State.REV,
        said,
        scope={"obra": work["id_projeto"]},
        value=planned if planned and planned >= 1 else None,  # a centavo is a filler
        band="paralisada" if stopped else "atrasada",
        level="achado",
        parameters=[] if stopped else [facts.always(parameter.name) for parameter in _PARAMETERS],
        inputs=[work, *progress],
        steps=steps,
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    readings = cache(facts.coverage(PROJECTS.name, "projeto").readings)
    sets = facts.input_sets(WORKS.name, "grupo", "ano")
    reports = {
        row["evidence_uid"]: row
        for row in facts.rows(f"SELECT evidence_uid, urn, content_hash FROM {EXECUTION.name} WHERE tipo <> 'empenho'")
    }
    works = facts.rows(f"FROM {WORKS.name} ORDER BY grupo, ano, id_projeto")
    for (group, year), members in itertools.groupby(works, lambda work: (work["grupo"], work["ano"])):
        outcomes, registered = [], date(year, 1, 1)
        for work in members:
            # A project has no update time, so its status is as old as the last whole reading that held it.
            places = [ibge.STATE_CODES.get(work["uf"]), *(work["municipios"] or ())]
            seen = max([work["visto_em"], *(day for place in places for day in readings(place, registered)[-1:])])
            deadline = _deadline(facts, work)
            outcomes.append(outcome := _outcome(work, deadline, seen))
            if outcome[0] is State.REV:
                progress = [reports[uid] for uid in work["evidence_uids"] if uid in reports]
                yield _finding(facts, work, deadline, outcome == _STOPPED, progress)
        owner = group if ibge.is_ente(group) else None
        place = owner or ibge.STATE_CODES.get(group)
        noun = f"projeto(s) cadastrado(s) em {year}" + ("" if owner else ", de responsável não identificado")
        gap = None if readings(place, registered) else "O ObrasGov não foi coletado por completo."
        result = tally(frozenset(Counter(outcomes).items()), noun, gap)
        command = collect_command(["obrasgov"], place) + ("" if ibge.uf_of(place or "") else f" --from {year}-01-01")
        yield Comparison(
            owner,
            year,
            result.state,
            result.reason,
            scope={} if owner else {"uf": group},
            level="resumo",
            parameters=[facts.always(parameter.name) for parameter in _PARAMETERS],
            sets=[sets[group, year]],
            steps=result.steps,
            remedy=command if gap else "",
        )


STALLED_WORKS = Rule(
    slug="obra-paralisada-ou-atrasada",
    number=15,
    version=1,
    title="Obra paralisada ou atrasada",
    method=(
        "Lê a situação de cada projeto no ObrasGov. Paralisado ou inacabado vai a exame; em execução, só se a última "
        "leitura for posterior ao fim previsto mais a tolerância, que é critério do Atlas. O projeto conta para o "
        "governo cujo CNPJ consta como tomador ou, sem tomador, como executor, e não para o lugar onde fica."
    ),
    legal_basis=("Lei 14.133/2021, art. 111", "Lei 14.133/2021, art. 115, §§ 5º e 6º"),
    states=(State.NA, State.OK, State.INS, State.REV),
    parameters=_PARAMETERS,
    evaluate=_evaluate,
    sources=("obrasgov",),
    driven_by=(WORKS.name,),
    # A new load changes LOADS even when no project changed, which is what lets a deadline pass.
    also_reads=(PROJECTS.name, EXECUTION.name, LOADS.name),
    unit="BRL",
)
