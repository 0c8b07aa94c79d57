"""What was added to PNCP's contracts after signature."""

from atlas_assets.domain.columns import bare_sql, day, ente, money, root_sql, strings, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

AMENDMENTS = Table(
    "atlas_aditivos",
    "Um aditivo, apostilamento ou rescisão de contrato no PNCP",
    (
        Column("numero_controle_pncp", "VARCHAR", "Contrato, como em atlas_contratos", True, level="contrato"),
        Column("sequencial", "INTEGER", "Número dentro do contrato", True, origin="sequencialTermoContrato"),
        text("tipo_nome", "Termo Aditivo, Termo de Apostilamento ou Termo de Rescisão", "tipoTermoContratoNome"),
        text("objeto", "O que altera", "objetoTermoContrato"),
        day("data_assinatura", "Assinatura", "dataAssinatura"),
        day("data_vigencia_fim", "Novo último dia do contrato", "dataVigenciaFim"),
        money("valor_acrescido", "O que acrescenta, ou retira se negativo, por qualquer motivo", "valorAcrescido"),
        Column("altera_quantidade", "BOOLEAN", "Acréscimo ou supressão", origin="qualificacaoAcrescimoSupressao"),
        Column("altera_vigencia", "BOOLEAN", "Prorrogação ou novo prazo", origin="qualificacaoVigencia"),
        Column("altera_preco", "BOOLEAN", "Reajuste de preço", origin="qualificacaoReajuste"),
        Column("ano", "INTEGER", "Ano da assinatura", unit="year"),
        ente("ente_codigo", "Ente comprador; nulo se o PNCP não informa", False),
        text("fornecedor_raiz", "Raiz do CNPJ do fornecedor, que poucos trazem: o contrato a tem", "niFornecedor"),
        *PROVENANCE,
    ),
    key=("numero_controle_pncp", "sequencial"),
    levels=("contrato", "ente"),
)

_COPIED = [column for column in AMENDMENTS.columns if column.origin and column.name != "fornecedor_raiz"]
PROJECTION = Projection(
    "domain_aditivos",
    AMENDMENTS,
    "pncp",
    ("termo",),
    strings(*(column.origin for column in AMENDMENTS.columns if column.origin)),
    f"""SELECT escopo AS numero_controle_pncp, {", ".join(f"p.{c.origin} AS {c.name}" for c in _COPIED)},
        year(p.dataAssinatura::DATE) AS ano, ente_codigo, {root_sql(bare_sql("p.niFornecedor"))} AS fornecedor_raiz,
        evidence_uid, urn, content_hash
    FROM evidencias""",
)
