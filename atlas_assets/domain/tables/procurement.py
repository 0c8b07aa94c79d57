"""PNCP's contracts and purchases."""

from atlas_assets.domain.columns import bare_sql, day, ente, money, root_sql, strings, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

_BUYER_COLUMNS = (
    text(
        "codigo_ibge",
        "Where the buying unit sits. For whose spending it is, use `ente_codigo`",
        "unidadeOrgao.codigoIbge",
    ),
    ente(
        "ente_codigo",
        "The government that buys: a town, a state or the Union (1); null when PNCP does not say",
        False,
    ),
    text(
        "comprador",
        "What rules group by: a town's IBGE code, else the buying body's CNPJ root",
        required=True,
    ),
    text("municipio_nome", "The name of `codigo_ibge`", "unidadeOrgao.municipioNome"),
    text("uf", "The state of `codigo_ibge`", "unidadeOrgao.ufSigla"),
    text(
        "esfera",
        "F federal, E state, M municipal, D Federal District, N not stated",
        "orgaoEntidade.esferaId",
    ),
    text("poder", "E executive, L legislative, J judicial, N not stated", "orgaoEntidade.poderId"),
    text("orgao_cnpj", "The buying body's CNPJ", "orgaoEntidade.cnpj", required=True),
    text("orgao_nome", "The buying body's name", "orgaoEntidade.razaoSocial"),
    text("unidade_codigo", "The managing unit's code within the body", "unidadeOrgao.codigoUnidade"),
    text("unidade_nome", "The managing unit's name", "unidadeOrgao.nomeUnidade"),
    day("data_publicacao", "First publication in PNCP", "dataPublicacaoPncp"),
    *PROVENANCE,
)
_BUYER_FIELDS = {
    "orgaoEntidade": strings("cnpj razaoSocial poderId esferaId"),
    "unidadeOrgao": strings("codigoIbge municipioNome ufSigla codigoUnidade nomeUnidade"),
}
_BUYER = """
    p.numeroControlePNCP AS numero_controle_pncp, p.unidadeOrgao.codigoIbge AS codigo_ibge, ente_codigo,
    CASE WHEN length(ente_codigo) = 7 THEN ente_codigo ELSE left(p.orgaoEntidade.cnpj, 8) END AS comprador,
    p.unidadeOrgao.municipioNome AS municipio_nome, p.unidadeOrgao.ufSigla AS uf,
    p.orgaoEntidade.esferaId AS esfera, p.orgaoEntidade.poderId AS poder, p.orgaoEntidade.cnpj AS orgao_cnpj,
    p.orgaoEntidade.razaoSocial AS orgao_nome, p.unidadeOrgao.codigoUnidade AS unidade_codigo,
    p.unidadeOrgao.nomeUnidade AS unidade_nome, dia AS data_publicacao, evidence_uid, urn, content_hash"""


def _key(level: str) -> Column:
    return Column(
        "numero_controle_pncp", "VARCHAR", "PNCP's identifier", True, origin="numeroControlePNCP", level=level
    )


CONTRACTS = Table(
    "atlas_contratos",
    "One contract published in PNCP, in its current version",
    (
        _key("contrato"),
        text("numero_controle_compra", "The purchase that it comes from", "numeroControlePncpCompra"),
        text("numero", "The buyer's own number for it", "numeroContratoEmpenho"),
        Column("ano", "INTEGER", "The year of signature, else of publication", True, unit="year"),
        Column(
            "tipo_id",
            "INTEGER",
            "1 contract, 7 commitment note, 8 other, and so on",
            origin="tipoContrato.id",
        ),
        text("tipo_nome", "The name of `tipo_id`", "tipoContrato.nome"),
        Column(
            "categoria_id",
            "INTEGER",
            "2 goods, 7 works, 8 services, and so on",
            origin="categoriaProcesso.id",
        ),
        text("categoria_nome", "The name of `categoria_id`", "categoriaProcesso.nome"),
        text("objeto", "What is contracted", "objetoContrato"),
        Column(
            "receita",
            "BOOLEAN",
            "True when the government is paid: leave it out of spending",
            origin="receita",
        ),
        text("fornecedor_tipo", "PJ company, PF person, PE foreign", "tipoPessoa"),
        text("fornecedor_documento", "The supplier's CNPJ, or a masked CPF", "niFornecedor"),
        text("fornecedor_raiz", "The CNPJ's root, which head office and branches share", "niFornecedor"),
        Column(
            "fornecedor_nome",
            "VARCHAR",
            "The supplier's name",
            origin="nomeRazaoSocialFornecedor",
            sensitive=True,
        ),
        money("valor_inicial", "The value at signature", "valorInicial"),
        money("valor_global", "The contract's whole value. It is not an amount paid", "valorGlobal"),
        money("valor_acumulado", "The value with its extensions, where the buyer states it", "valorAcumulado"),
        day("data_assinatura", "Signature", "dataAssinatura"),
        day("data_vigencia_inicio", "First day in force", "dataVigenciaInicio"),
        day("data_vigencia_fim", "Last day in force", "dataVigenciaFim"),
        text("atualizado_em", "Its last change, an amendment included, as PNCP writes it", "dataAtualizacaoGlobal"),
        *_BUYER_COLUMNS,
    ),
    key=("numero_controle_pncp",),
    levels=("contrato", "ente"),
)

PURCHASES = Table(
    "atlas_contratacoes",
    "One tender or direct purchase published in PNCP, in its current version",
    (
        _key("contratacao"),
        Column("ano", "INTEGER", "The year of publication", True, unit="year", origin="dataPublicacaoPncp"),
        Column("ano_compra", "INTEGER", "The financial year of the purchase", unit="year", origin="anoCompra"),
        text("objeto", "What is bought", "objetoCompra"),
        Column(
            "modalidade_id",
            "INTEGER",
            "6 pregão, 8 dispensa, 9 inexigibilidade, and so on",
            True,
            origin="modalidadeId",
        ),
        text("modalidade_nome", "The name of `modalidade_id`", "modalidadeNome"),
        Column(
            "amparo_codigo",
            "INTEGER",
            "The legal basis: 18 is art. 75 I, 19 is art. 75 II",
            origin="amparoLegal.codigo",
        ),
        text("amparo_nome", "The law and article of `amparo_codigo`", "amparoLegal.nome"),
        Column(
            "situacao_id",
            "INTEGER",
            "1 published, 2 revoked, 3 annulled, 4 suspended",
            origin="situacaoCompraId",
        ),
        Column(
            "registro_de_precos",
            "BOOLEAN",
            "True for a price registration, which buys nothing yet",
            origin="srp",
        ),
        money("valor_total_estimado", "The estimate", "valorTotalEstimado"),
        money("valor_total_homologado", "The award; null until there is one", "valorTotalHomologado"),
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
            p.nomeRazaoSocialFornecedor AS fornecedor_nome, p.valorInicial AS valor_inicial,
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
