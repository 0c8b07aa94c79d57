"""The precedents of the latest release, laid out for search: which phases each bears on, and what it cites."""

import pyarrow as pa

from atlas_assets.cases.phases.catalogue import (
    ANSWER,
    APPEAL,
    ENFORCEMENT,
    EVIDENCE,
    INITIAL,
    ORGANISATION,
    SENTENCE,
)
from atlas_assets.cases.precedents.citations import cited
from atlas_assets.cases.precedents.ranking import END_OF_STATEMENT
from atlas_assets.domain.tables.precedents import IN_FORCE, PRECEDENTS
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Publication
from atlas_assets.lake.relations import table_sql

_VOCABULARY = {
    INITIAL: "peticao inicial|competencia|competente|legitimidade|valor da causa|gratuidade|justica gratuita"
    "|assistencia judiciaria|tutela (de urgencia|antecipada|provisoria)|interesse de agir|ajuizamento",
    ANSWER: "contestacao|citacao|revelia|reconvencao|legitimidade passiva|ilegitimidade|denunciacao|chamamento"
    "|prescri[ct]|decadencia|incompetencia",
    ORGANISATION: "saneamento|saneador|onus da prova|onus probatorio|julgamento antecipado|cerceamento|litisconsor",
    EVIDENCE: r"\bprovas?\b|pericia|perito|testemunh|\blaudo|cerceamento|exibicao",
    SENTENCE: "honorarios|sucumben|coisa julgada|extincao do processo|(extra|ultra) petita|juros (de mora|moratorios)"
    "|correcao monetaria|homologa",
    ENFORCEMENT: "cumprimento (provisorio |individual )?d[ae] sentenca|execuc|executad|exequente|executiv|penhor"
    "|liquidacao|precatorio|arremata|astreinte",
    APPEAL: r"apelacao|\brecursos?\b|recursal|\bagravo|embargos de (declaracao|divergencia)|preparo|prequestion"
    "|remessa (necessaria|oficial)|reexame",
}
_ON_THE_MERITS = sum(1 << phase.number for phase in (INITIAL, ANSWER, SENTENCE, APPEAL))
_HEADING = 400  # characters: a headnote opens with its keywords
_OWN_PHASES = " + ".join(f"if(regexp_matches(words, '{v}'), {1 << p.number}, 0)" for p, v in _VOCABULARY.items())
_CRIMINAL = r"direito (processual )?penal|execucao penal|^(processual |processo )?penal|habeas corpus|\bcrimes?\b"

# A thesis on procedure bears on the phases whose words it uses; any other, also on those that argue the merits.
# A headnote always tells of an appeal, so it counts as on the merits. Criminal law bears on none.
_SQL = f"""
WITH plain AS (
    SELECT *, concat_ws(' ', coalesce(tese, heading, '') || '{END_OF_STATEMENT}',
            if(tese IS NULL, texto[length(heading) + 1:], texto), assuntos) AS indexed,
        regexp_replace(lower(strip_accents(coalesce(tese, left(texto, 1500), ''))), '\\s+', ' ', 'g') AS words,
        lower(strip_accents(coalesce(assuntos, left(texto, 300), ''))) AS branch
    FROM (SELECT *, regexp_extract(texto, '(?s)^.{{0,{_HEADING}}}\\S*') AS heading FROM precedents)
), worded AS (
    SELECT *, {_OWN_PHASES} AS own
    FROM plain
)
SELECT p.* EXCLUDE (heading, words, branch, own, validade),
    CASE WHEN t.validade IN ('cancelado', 'revisado') THEN t.validade ELSE p.validade END AS validade,
    CASE WHEN regexp_matches(branch, '{_CRIMINAL}') THEN 0
        WHEN own > 0 AND p.tipo <> 'espelho' AND contains(branch, 'processual') THEN own
        ELSE own | {_ON_THE_MERITS} END AS phases
FROM worded p LEFT JOIN precedents t ON t.precedente = p.tema
"""
# Companion cases share one headnote word for word, and are one result.
_FOLDED = f"""
SELECT *, validade IN {IN_FORCE} AS valid, count(*) OVER same - 1 AS companions
FROM ({_SQL})
WINDOW same AS (PARTITION BY validade, if(tipo = 'espelho', md5(regexp_replace(indexed, '\\s', '', 'g')), precedente))
QUALIFY precedente = min(precedente) OVER same ORDER BY precedente
"""
VERSION = _FOLDED


def read(lake: Lake, publications: list[Publication]) -> pa.Table:
    with lake.connect() as con:
        con.execute(f"CREATE VIEW precedents AS {table_sql(lake.scan, PRECEDENTS, publications)}")
        table = con.sql(_FOLDED).to_arrow_table()
    links = [
        sorted({*cited(f"{row['indexed']} {row['citacoes']}"), *filter(None, (row["tema"], row["sumula_originada"]))})
        for batch in table.select(["indexed", "citacoes", "tema", "sumula_originada"]).to_batches(2000)
        for row in batch.to_pylist()
    ]
    return table.drop_columns("citacoes").append_column("cites", pa.array(links, pa.list_(pa.string())))
