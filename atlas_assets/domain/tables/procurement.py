"""PNCP's contracts and purchases."""

from atlas_assets.domain.columns import bare_sql, day, ente, money, root_sql, strings, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

_BUYER_COLUMNS = (
    text(
        "codigo_ibge",
        "Onde fica a unidade compradora. De quem é o gasto está em `ente_codigo`",
        "unidadeOrgao.codigoIbge",
    ),
    ente(
        "ente_codigo",
        "Ente comprador: município, estado ou União (1); nulo se o PNCP não informa",
        False,
    ),
    text(
        "comprador",
        "Como as regras agrupam: código IBGE do município, senão a raiz do CNPJ do órgão",
        required=True,
    ),
    text("municipio_nome", "Nome de `codigo_ibge`", "unidadeOrgao.municipioNome"),
    text("uf", "UF de `codigo_ibge`", "unidadeOrgao.ufSigla"),
    text(
        "esfera",
        "F federal, E estadual, M municipal, D distrital, N não informada",
        "orgaoEntidade.esferaId",
    ),
    text("poder", "E Executivo, L Legislativo, J Judiciário, N não informado", "orgaoEntidade.poderId"),
    text("orgao_cnpj", "CNPJ do órgão comprador", "orgaoEntidade.cnpj", required=True),
    text("orgao_nome", "Nome do órgão comprador", "orgaoEntidade.razaoSocial"),
    text("unidade_codigo", "Código da unidade gestora no órgão", "unidadeOrgao.codigoUnidade"),
    text("unidade_nome", "Nome da unidade gestora", "unidadeOrgao.nomeUnidade"),
    day("data_publicacao", "Primeira publicação no PNCP", "dataPublicacaoPncp"),
    *PROVENANCE,
)
_BUYER_FIELDS = {
    "orgaoEntidade": strings("cnpj razaoSocial poderId esferaId"),
    "unidadeOrgao": strings("codigoIbge municipioNome ufSigla codigoUnidade nomeUnidade"),
}
_BUYER = """
    p.numeroControlePNCP AS numero_controle_pncp, p.unidadeOrgao.codigoIbge AS codigo_ibge, ente_codigo,
    CASE WHEN length(ente_codigo) = 7 THEN ente_codigo ELSE left(p.orgaoEntidade.cnpj, 8) END AS comprador,
    nullif(trim(p.unidadeOrgao.municipioNome), '') AS municipio_nome, p.unidadeOrgao.ufSigla AS uf,
    p.orgaoEntidade.esferaId AS esfera, p.orgaoEntidade.poderId AS poder, p.orgaoEntidade.cnpj AS orgao_cnpj,
    nullif(trim(p.orgaoEntidade.razaoSocial), '') AS orgao_nome, p.unidadeOrgao.codigoUnidade AS unidade_codigo,
    p.unidadeOrgao.nomeUnidade AS unidade_nome, dia AS data_publicacao, evidence_uid, urn, content_hash"""


def _key(level: str) -> Column:
    return Column(
        "numero_controle_pncp", "VARCHAR", "Identificador no PNCP", True, origin="numeroControlePNCP", level=level
    )


CONTRACTS = Table(
    "atlas_contratos",
    "Um contrato publicado no PNCP, na versão atual",
    (
        _key("contrato"),
        text("numero_controle_compra", "Contratação de que resulta", "numeroControlePncpCompra"),
        text("numero", "Número dado pelo comprador", "numeroContratoEmpenho"),
        Column("ano", "INTEGER", "Ano da assinatura, senão o da publicação", True, unit="year"),
        Column(
            "tipo_id",
            "INTEGER",
            "1 contrato, 7 empenho, 8 outros etc.",
            origin="tipoContrato.id",
        ),
        text("tipo_nome", "Nome de `tipo_id`", "tipoContrato.nome"),
        Column(
            "categoria_id",
            "INTEGER",
            "2 compras, 7 obras, 8 serviços etc.",
            origin="categoriaProcesso.id",
        ),
        text("categoria_nome", "Nome de `categoria_id`", "categoriaProcesso.nome"),
        text("objeto", "O que é contratado", "objetoContrato"),
        Column(
            "receita",
            "BOOLEAN",
            "Verdadeiro se o governo recebe: não o some aos gastos",
            origin="receita",
        ),
        text("fornecedor_tipo", "PJ pessoa jurídica, PF pessoa física, PE estrangeira", "tipoPessoa"),
        text("fornecedor_documento", "CNPJ do fornecedor, ou CPF mascarado", "niFornecedor"),
        text("fornecedor_raiz", "Raiz do CNPJ, comum à matriz e às filiais", "niFornecedor"),
        Column(
            "fornecedor_nome",
            "VARCHAR",
            "Nome do fornecedor",
            origin="nomeRazaoSocialFornecedor",
            sensitive=True,
        ),
        money("valor_inicial", "Valor na assinatura", "valorInicial"),
        money("valor_global", "Valor total do contrato. Não é valor pago", "valorGlobal"),
        money("valor_acumulado", "Valor com as prorrogações, se o comprador o informa", "valorAcumulado"),
        day("data_assinatura", "Assinatura", "dataAssinatura"),
        day("data_vigencia_inicio", "Primeiro dia de vigência", "dataVigenciaInicio"),
        day("data_vigencia_fim", "Último dia de vigência", "dataVigenciaFim"),
        text(
            "atualizado_em", "Última alteração, inclusive por aditivo, como o PNCP a escreve", "dataAtualizacaoGlobal"
        ),
        *_BUYER_COLUMNS,
    ),
    key=("numero_controle_pncp",),
    levels=("contrato", "ente"),
)

PURCHASES = Table(
    "atlas_contratacoes",
    "Uma licitação ou contratação direta publicada no PNCP, na versão atual",
    (
        _key("contratacao"),
        Column("ano", "INTEGER", "Ano da publicação", True, unit="year", origin="dataPublicacaoPncp"),
        Column("ano_compra", "INTEGER", "Exercício da contratação", unit="year", origin="anoCompra"),
        text("objeto", "O que se compra", "objetoCompra"),
        Column(
            "modalidade_id",
            "INTEGER",
            "6 pregão, 8 dispensa, 9 inexigibilidade etc.",
            True,
            origin="modalidadeId",
        ),
        text("modalidade_nome", "Nome de `modalidade_id`", "modalidadeNome"),
        Column(
            "amparo_codigo",
            "INTEGER",
            "Amparo legal: 18 é o art. 75, I; 19, o art. 75, II",
            origin="amparoLegal.codigo",
        ),
        text("amparo_nome", "Lei e artigo de `amparo_codigo`", "amparoLegal.nome"),
        Column(
            "situacao_id",
            "INTEGER",
            "1 divulgada, 2 revogada, 3 anulada, 4 suspensa",
            origin="situacaoCompraId",
        ),
        Column(
            "registro_de_precos",
            "BOOLEAN",
            "Verdadeiro em registro de preços, que ainda nada compra",
            origin="srp",
        ),
        money("valor_total_estimado", "Estimativa", "valorTotalEstimado"),
        money("valor_total_homologado", "Valor homologado; nulo até a homologação", "valorTotalHomologado"),
        *_BUYER_COLUMNS,
    ),
    key=("numero_controle_pncp",),
    levels=("contratacao", "ente"),
)

PROJECTIONS = (
    Projection(
        "domain_contratos",
        CONTRACTS,
        "pncp",
        ("contrato",),
        {
            **_BUYER_FIELDS,
            **strings(
                """numeroControlePNCP numeroControlePncpCompra numeroContratoEmpenho objetoContrato receita
                tipoPessoa niFornecedor nomeRazaoSocialFornecedor valorInicial valorGlobal valorAcumulado
                dataAssinatura dataVigenciaInicio dataVigenciaFim"""
            ),
            "tipoContrato": {"id": "INTEGER", "nome": "VARCHAR"},
            "categoriaProcesso": {"id": "INTEGER", "nome": "VARCHAR"},
        },
        f"""SELECT {_BUYER}, p.numeroControlePncpCompra AS numero_controle_compra, p.numeroContratoEmpenho AS numero,
            p.dataAssinatura::DATE AS data_assinatura, year(coalesce(data_assinatura, dia)) AS ano,
            p.tipoContrato.id AS tipo_id, p.tipoContrato.nome AS tipo_nome, p.categoriaProcesso.id AS categoria_id,
            p.categoriaProcesso.nome AS categoria_nome, p.objetoContrato AS objeto, p.receita,
            p.tipoPessoa AS fornecedor_tipo, {bare_sql("p.niFornecedor")} AS fornecedor_documento,
            CASE WHEN p.tipoPessoa IS DISTINCT FROM 'PE' THEN {root_sql("fornecedor_documento")} END AS fornecedor_raiz,
            nullif(trim(p.nomeRazaoSocialFornecedor), '') AS fornecedor_nome, p.valorInicial AS valor_inicial,
            p.valorGlobal AS valor_global, p.valorAcumulado AS valor_acumulado,
            p.dataVigenciaInicio AS data_vigencia_inicio, p.dataVigenciaFim AS data_vigencia_fim,
            atualizado AS atualizado_em
        FROM evidencias""",
    ),
    Projection(
        "domain_contratacoes",
        PURCHASES,
        "pncp-contratacoes",
        ("contratacao",),
        {
            **_BUYER_FIELDS,
            **strings(
                "numeroControlePNCP objetoCompra modalidadeId modalidadeNome valorTotalEstimado valorTotalHomologado"
            ),
            "anoCompra": "INTEGER",
            "situacaoCompraId": "INTEGER",
            "srp": "BOOLEAN",
            "amparoLegal": {"codigo": "INTEGER", "nome": "VARCHAR"},
        },
        f"""SELECT {_BUYER}, year(dia) AS ano, p.anoCompra AS ano_compra, p.objetoCompra AS objeto,
            p.modalidadeId AS modalidade_id, p.modalidadeNome AS modalidade_nome,
            p.amparoLegal.codigo AS amparo_codigo, trim(p.amparoLegal.nome) AS amparo_nome,
            p.situacaoCompraId AS situacao_id, p.srp AS registro_de_precos,
            p.valorTotalEstimado AS valor_total_estimado, p.valorTotalHomologado AS valor_total_homologado
        FROM evidencias""",
    ),
)
