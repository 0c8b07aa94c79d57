"""The TCU's decisions, and its list of barred bidders."""

from typing import TYPE_CHECKING

from atlas_assets.domain.columns import bare_sql, day, root_sql, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.sanctions import SANCTIONS
from atlas_assets.metadata.model import PROVENANCE, Column, Derivation, Grain, Projection, Table

if TYPE_CHECKING:
    import pyarrow as pa

_COLUMNS = (
    Column("chave", "VARCHAR", "Chave do TCU. Número e ano não são únicos", True, origin="key", level="acordao"),
    Column("ano", "INTEGER", "Ano da sessão", True, unit="year", origin="dataSessao", level="ano"),
    text("numero", "Número no ano e no colegiado", "numeroAcordao"),
    text("tipo", "ACÓRDÃO, ACÓRDÃO DE RELAÇÃO etc.", "tipo"),
    text("titulo", "Título", "titulo"),
    text("colegiado", "Plenário, Primeira Câmara ou Segunda Câmara", "colegiado"),
    day("data_sessao", "Data da sessão", "dataSessao"),
    text("relator", "Ministro relator", "relator"),
    text("situacao", "OFICIALIZADO, SIGILOSO ou INVALIDADO", "situacao"),
    text("sumario", "Sumário, que costuma faltar nos recentes", "sumario"),
    text("url", "Página no TCU; só na API", "urlAcordao"),
    text("processo", "Processo; só no arquivo anual", "PROC"),
    text("entidade", "Órgão fiscalizado, em texto livre; só no arquivo anual", "ENTIDADE"),
    text("assunto", "Assunto; só no arquivo anual. O inteiro teor está na evidência", "ASSUNTO"),
    *PROVENANCE,
)
LISTINGS = Table(
    "atlas_acordaos_registros",
    "Um acórdão, como a API ou um arquivo anual o traz",
    (*_COLUMNS, Column("origem", "VARCHAR", "De qual dos dois vem", True, values=("api", "csv"))),
    key=("urn",),
    levels=("acordao", "ano"),
)
DECISIONS = Table(
    "atlas_acordaos",
    "Um acórdão do TCU. Citar alguém é contexto, nunca um achado",
    (*_COLUMNS, Column("evidence_uids", "VARCHAR[]", "Os seus registros na API e no arquivo anual", True, digest=True)),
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
