"""TCE-SP's expenses and revenues. Its files name a town, and IBGE's list gives the code."""

from functools import partial
from typing import TYPE_CHECKING

from atlas_assets.domain.columns import YEAR, day, ente, money, root_sql, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.names import name_key_sql, plain_sql
from atlas_assets.metadata.model import PROVENANCE, Column, Derivation, Grain, Projection, Slicing, Table
from atlas_assets.sources.tce_sp.records import API_EXPENSE, EVENTS, EXPENSE, REVENUE

if TYPE_CHECKING:
    import pyarrow as pa

_SHARED = (
    text("tipo", "despesa or receita from a bulk file, despesa_api from the API", required=True),
    ente("ente_codigo", "The municipality; null until IBGE's list has one of that name in São Paulo", False),
    text("municipio", "The municipality's name, in lower case, with only its letters", required=True),
    text("municipio_nome", "The municipality's name", "ds_municipio"),
    text("orgao_nome", "The town hall, council, fund or agency", "ds_orgao", required=True),
    YEAR,
    text("mes", "The month that it is booked in, yyyy-mm", required=True),
    money("valor", "The amount, which may be negative", "vl_despesa, vl_arrecadacao"),
    text("fonte_recurso", "The source of the money", "ds_fonte_recurso"),
    text("aplicacao", "What the money is earmarked for", "ds_cd_aplicacao_fixo"),
)
_EXPENSE = (
    Column("evento", "VARCHAR", "The stage. Stages are the same money: never add them", values=tuple(EVENTS.values())),
    text("empenho", "The commitment's number and year, without leading zeros; unique only within a body", "nr_empenho"),
    Column(
        "empenho_ano", "INTEGER", "The commitment's year; an earlier one than `ano` is a resto a pagar", unit="year"
    ),
    day("data", "The event's date", "dt_emissao_despesa"),
    text("fornecedor_tipo", "PJ company, PF person, null for a local code", "identificador_despesa"),
    text("fornecedor_documento", "A company's CNPJ. The six digits given for a person identify nobody"),
    text("fornecedor_raiz", "The CNPJ's root, which head office and branches share"),
    Column("fornecedor_nome", "VARCHAR", "The supplier's name", origin="ds_despesa", sensitive=True),
)
_BULK_EXPENSE = (
    text("funcao", "The function of government; null in the API, as are the next four", "ds_funcao_governo"),
    text("subfuncao", "The subfunction", "ds_subfuncao_governo"),
    text("programa", "The budget programme", "ds_programa"),
    text("elemento", "The kind of expense", "ds_elemento"),
    text("modalidade", "How the supplier was chosen", "ds_modalidade_lic"),
)
_REVENUE = (
    text("poder", "The branch that collects it", "ds_poder"),
    text("categoria", "The economic category", "ds_categoria"),
    text("subcategoria", "The origin", "ds_subcategoria"),
    text("especie", "The kind", "ds_fonte"),
    text("rubrica", "The heading", "ds_rubrica"),
    text("alinea", "The subheading", "ds_alinea"),
)
ROWS = Table(
    "atlas_tce_sp",
    "One TCE-SP row before it is attributed, and before API rows give way to the bulk file's. atlas_despesas and "
    "atlas_receitas are the tables to query",
    (*_SHARED, *_EXPENSE, *_BULK_EXPENSE, *_REVENUE, *PROVENANCE),
    key=("urn",),
    levels=("registro",),
)
_BUYER = text("comprador", "What rules group by: `ente_codigo`, else `sp:` and `municipio`", required=True)
EXPENSES = Table(
    "atlas_despesas",
    "One event of one commitment reported to TCE-SP. A month comes from the bulk file if it has it, else from the API",
    (*_SHARED, *_EXPENSE, *_BULK_EXPENSE, _BUYER, *PROVENANCE),
    key=("urn",),
    levels=("registro", "ente", "ano"),
)
REVENUES = Table(
    "atlas_receitas",
    "One body's revenue in one month under one heading, as reported to TCE-SP",
    (*_SHARED, *_REVENUE, *PROVENANCE),
    key=("urn",),
    levels=("registro", "ente", "ano"),
)

_SUPPLIER = "coalesce(p.identificador_despesa, p.id_fornecedor)"
PROJECTION = Projection(
    "domain_tce_sp",
    ROWS,
    "tce-sp",
    (EXPENSE.name, API_EXPENSE.name, REVENUE.name),
    strings(*sorted(EXPENSE.fields | API_EXPENSE.fields | REVENUE.fields)),
    f"""SELECT tipo, ente_codigo, escopo AS municipio, p.ds_municipio AS municipio_nome,
        coalesce(p.ds_orgao, p.orgao) AS orgao_nome, year(dia) AS ano, strftime(dia, '%Y-%m') AS mes,
        coalesce(p.vl_despesa, p.vl_arrecadacao) AS valor,
        {", ".join(f"p.{c.origin} AS {c.name}" for c in (*_SHARED[-2:], *_BULK_EXPENSE, *_REVENUE))},
        CASE coalesce(p.tp_despesa, p.evento) {" ".join(f"WHEN '{a}' THEN '{b}'" for a, b in EVENTS.items())} END
            AS evento,
        regexp_replace(replace(p.nr_empenho, ' ', ''), '^0+(\\d)', '\\1') AS empenho,
        TRY_CAST(regexp_extract(p.nr_empenho, '[-/] *((19|20)\\d\\d)$', 1) AS INTEGER) AS empenho_ano,
        strptime(p.dt_emissao_despesa, '%d/%m/%Y') AS data,
        CASE WHEN contains({plain_sql(_SUPPLIER)}, 'pessoa juridica') THEN 'PJ'
            WHEN contains({plain_sql(_SUPPLIER)}, 'pessoa fisica') THEN 'PF' END AS fornecedor_tipo,
        CASE WHEN fornecedor_tipo = 'PJ' THEN upper(trim(string_split({_SUPPLIER}, ' - ')[-1])) END
            AS fornecedor_documento,
        {root_sql("fornecedor_documento")} AS fornecedor_raiz,
        coalesce(p.ds_despesa, p.nm_fornecedor) AS fornecedor_nome, evidence_uid, urn, content_hash
    FROM evidencias""",
)


def _attributed(condition: str, inputs: Inputs) -> "pa.Table":
    return inputs.arrow(f"""
        WITH cidades AS (
            SELECT {name_key_sql("nome")} AS municipio, min(codigo_ibge) AS codigo, min(nome) AS nome
            FROM atlas_municipios WHERE codigo_ibge LIKE '35%' GROUP BY ALL HAVING count(*) = 1
        ), meses AS (
            SELECT municipio, mes, min(ente_codigo) AS pedido, bool_or(tipo = '{EXPENSE.name}') AS em_arquivo
            FROM {ROWS.name} GROUP BY ALL
        )
        SELECT r.* REPLACE (coalesce(pedido, codigo) AS ente_codigo, coalesce(nome, municipio_nome) AS municipio_nome),
            coalesce(pedido, codigo, 'sp:' || municipio) AS comprador
        FROM {ROWS.name} r JOIN meses USING (municipio, mes) LEFT JOIN cidades USING (municipio)
        WHERE {condition} ORDER BY urn""")


DERIVATIONS = tuple(
    Derivation(
        table.name.replace("atlas", "domain"),
        table,
        "domain",
        Grain.MONTH,
        (ROWS.name,),
        partial(_attributed, condition),
        "1",
        ("atlas_municipios",),
        slicing=Slicing("municipio", {ROWS.name: "municipio"}),
    )
    for table, condition in (
        (EXPENSES, f"tipo = '{EXPENSE.name}' OR (tipo = '{API_EXPENSE.name}' AND NOT em_arquivo)"),
        (REVENUES, f"tipo = '{REVENUE.name}'"),
    )
)
