"""The TCU's decisions, and its list of barred bidders."""

from typing import TYPE_CHECKING

from atlas_assets.domain.columns import bare_sql, day, root_sql, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.sanctions import SANCTIONS
from atlas_assets.metadata.model import PROVENANCE, Column, Derivation, Grain, Projection, Table

if TYPE_CHECKING:
    import pyarrow as pa

_COLUMNS = (
    Column("chave", "VARCHAR", "The TCU's key. Number and year are not unique", True, origin="key", level="acordao"),
    Column("ano", "INTEGER", "The year of the session", True, unit="year", origin="dataSessao", level="ano"),
    text("numero", "Its number within the year and chamber", "numeroAcordao"),
    text("tipo", "ACÓRDÃO, ACÓRDÃO DE RELAÇÃO and so on", "tipo"),
    text("titulo", "Its title", "titulo"),
    text("colegiado", "Plenário, Primeira Câmara or Segunda Câmara", "colegiado"),
    day("data_sessao", "The session", "dataSessao"),
    text("relator", "The reporting minister", "relator"),
    text("situacao", "OFICIALIZADO, SIGILOSO or INVALIDADO", "situacao"),
    text("sumario", "Its summary, which recent decisions often lack", "sumario"),
    text("url", "Its page at the TCU; from the API only", "urlAcordao"),
    text("processo", "The case; from the yearly file only", "PROC"),
    text("entidade", "The audited body, as free text; from the yearly file only", "ENTIDADE"),
    text("assunto", "The subject; from the yearly file only. The full texts are in the evidence", "ASSUNTO"),
    *PROVENANCE,
)
LISTINGS = Table(
    "atlas_acordaos_registros",
    "One decision as the API, or a yearly file, gives it",
    (*_COLUMNS, Column("origem", "VARCHAR", "Which of the two", True, values=("api", "csv"))),
    key=("urn",),
    levels=("acordao", "ano"),
)
DECISIONS = Table(
    "atlas_acordaos",
    "One decision of the TCU. That it names someone is context, never a finding",
    (*_COLUMNS, Column("evidence_uids", "VARCHAR[]", "Its records in the API and the yearly file", True, digest=True)),
    key=("chave", "ano"),
    levels=("acordao", "ano"),
)

PROJECTIONS = (
    Projection(
        "domain_acordaos_registros",
        LISTINGS,
        "tcu",
        ("acordao", "acordao-completo"),
        strings("numeroAcordao tipo titulo colegiado relator situacao sumario urlAcordao PROC ENTIDADE ASSUNTO"),
        """SELECT url_decode(split_part(urn, ':', -1)) AS chave, year(dia) AS ano, p.numeroAcordao AS numero, p.tipo,
            p.titulo, p.colegiado, dia AS data_sessao, p.relator, p.situacao, p.sumario, p.urlAcordao AS url,
            p.PROC AS processo, p.ENTIDADE AS entidade, p.ASSUNTO AS assunto,
            CASE e.tipo WHEN 'acordao' THEN 'api' ELSE 'csv' END AS origem, evidence_uid, urn, content_hash
        FROM evidencias e""",
    ),
    Projection(
        "domain_sancoes_tcu",
        SANCTIONS,
        "tcu",
        ("sancao",),
        strings("nome numeroRegistro numeroProcessoFormatado dataTransitoEmJulgado dataFinalSancao"),
        f"""SELECT 'TCU' AS cadastro, url_decode(split_part(urn, ':sancao:', 2)) AS codigo_sancao, p.nome,
            {bare_sql("p.numeroRegistro")} AS documento, {root_sql("documento")} AS cnpj_raiz,
            CASE WHEN cnpj_raiz IS NOT NULL THEN 'J' WHEN documento LIKE '***%' THEN 'F' END AS tipo_pessoa,
            'Declaração de Inidoneidade' AS categoria, 'LEI 8443 - ART. 46 - LICITANTE INIDÔNEO' AS fundamentacao,
            strptime(p.dataTransitoEmJulgado, '%d/%m/%Y') AS data_inicio, p.numeroProcessoFormatado AS processo,
            strptime(p.dataFinalSancao, '%d/%m/%Y') AS data_fim, 'Tribunal de Contas da União' AS orgao_sancionador,
            'FEDERAL' AS orgao_esfera, visto_em AS listada_em, evidence_uid, urn, content_hash
        FROM evidencias""",
    ),
)


def _decisions(inputs: Inputs) -> "pa.Table":
    """Each column is the API's, else the yearly file's. Years are built apart, so they are joined within one."""
    merged = ", ".join(f"arg_min({column.name}, origem) AS {column.name}" for column in _COLUMNS[2:])
    return inputs.arrow(f"""SELECT chave, ano, {merged}, list_sort(list(evidence_uid)) AS evidence_uids
        FROM {LISTINGS.name} GROUP BY chave, ano ORDER BY chave""")


JOINED = Derivation("domain_acordaos", DECISIONS, "domain", Grain.YEAR, (LISTINGS.name,), _decisions, "1")
