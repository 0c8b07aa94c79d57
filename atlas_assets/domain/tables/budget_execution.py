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
    text("tipo", "despesa ou receita, do arquivo anual; despesa_api, da API", required=True),
    ente("ente_codigo", "Município; nulo até a lista do IBGE ter um com esse nome em São Paulo", False),
    text("municipio", "Nome do município, só com as letras, em minúsculas", required=True),
    text("municipio_nome", "Nome do município", "ds_municipio"),
    text("orgao_nome", "Prefeitura, câmara, fundo ou autarquia", "ds_orgao", required=True),
    YEAR,
    text("mes", "Mês do lançamento, aaaa-mm", required=True),
    money("valor", "Valor, que pode ser negativo", "vl_despesa, vl_arrecadacao"),
    text("fonte_recurso", "Fonte dos recursos", "ds_fonte_recurso"),
    text("aplicacao", "Destinação dos recursos", "ds_cd_aplicacao_fixo"),
)
_EXPENSE = (
    Column(
        "evento",
        "VARCHAR",
        "Fase da despesa. As fases são o mesmo dinheiro: nunca as some",
        values=tuple(EVENTS.values()),
    ),
    text("empenho", "Número e ano do empenho, sem zeros à esquerda; único só dentro do órgão", "nr_empenho"),
    Column("empenho_ano", "INTEGER", "Ano do empenho; se anterior a `ano`, é resto a pagar", unit="year"),
    day("data", "Data do evento", "dt_emissao_despesa"),
    text("fornecedor_tipo", "PJ pessoa jurídica, PF pessoa física, nulo se o código é local", "identificador_despesa"),
    text("fornecedor_documento", "CNPJ da empresa. Os seis dígitos dados de uma pessoa não a identificam"),
    text("fornecedor_raiz", "Raiz do CNPJ, comum à matriz e às filiais"),
    Column("fornecedor_nome", "VARCHAR", "Nome do fornecedor", origin="ds_despesa", sensitive=True),
)
_BULK_EXPENSE = (
    text("funcao", "Função de governo; nula na API, como as quatro colunas seguintes", "ds_funcao_governo"),
    text("subfuncao", "Subfunção", "ds_subfuncao_governo"),
    text("programa", "Programa orçamentário", "ds_programa"),
    text("elemento", "Elemento de despesa", "ds_elemento"),
    text("modalidade", "Como o fornecedor foi escolhido", "ds_modalidade_lic"),
)
_REVENUE = (
    text("poder", "Poder que arrecada", "ds_poder"),
    text("categoria", "Categoria econômica", "ds_categoria"),
    text("subcategoria", "Origem", "ds_subcategoria"),
    text("especie", "Espécie", "ds_fonte"),
    text("rubrica", "Rubrica", "ds_rubrica"),
    text("alinea", "Alínea", "ds_alinea"),
)
ROWS = Table(
    "atlas_tce_sp",
    "Uma linha do TCE-SP antes de ser atribuída a um ente, e antes de o arquivo anual substituir a API. "
    "Consulte atlas_despesas e atlas_receitas",
    (*_SHARED, *_EXPENSE, *_BULK_EXPENSE, *_REVENUE, *PROVENANCE),
    key=("urn",),
    levels=("registro",),
)
_BUYER = text("comprador", "Como as regras agrupam: `ente_codigo`, senão `sp:` e `municipio`", required=True)
EXPENSES = Table(
    "atlas_despesas",
    "Um evento de um empenho informado ao TCE-SP. Cada mês vem do arquivo anual, se está nele, senão da API",
    (*_SHARED, *_EXPENSE, *_BULK_EXPENSE, _BUYER, *PROVENANCE),
    key=("urn",),
    levels=("registro", "ente", "ano"),
)
REVENUES = Table(
    "atlas_receitas",
    "A receita de um órgão em um mês e uma rubrica, como informada ao TCE-SP",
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
