"""What was added to PNCP's contracts after signature."""

from atlas_assets.domain.columns import bare_sql, day, ente, money, root_sql, strings, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

AMENDMENTS = Table(
    "atlas_aditivos",
    "One amendment, price adjustment or rescission of a contract in PNCP",
    (
        Column("numero_controle_pncp", "VARCHAR", "The contract, as in atlas_contratos", True, level="contrato"),
        Column("sequencial", "INTEGER", "Its number within the contract", True, origin="sequencialTermoContrato"),
        text("tipo_nome", "Termo Aditivo, Termo de Apostilamento or Termo de Rescisão", "tipoTermoContratoNome"),
        text("objeto", "What it changes", "objetoTermoContrato"),
        day("data_assinatura", "Signature", "dataAssinatura"),
        day("data_vigencia_fim", "The contract's new last day", "dataVigenciaFim"),
        money("valor_acrescido", "What it adds, or takes away when negative, for whatever reason", "valorAcrescido"),
        Column("altera_quantidade", "BOOLEAN", "An addition or a reduction", origin="qualificacaoAcrescimoSupressao"),
        Column("altera_vigencia", "BOOLEAN", "A renewal or a new term", origin="qualificacaoVigencia"),
        Column("altera_preco", "BOOLEAN", "A price adjustment", origin="qualificacaoReajuste"),
        Column("ano", "INTEGER", "The year of signature", unit="year"),
        ente("ente_codigo", "The government that buys; null when PNCP does not say", False),
        text("fornecedor_raiz", "The supplier's CNPJ root, which few state: the contract has it", "niFornecedor"),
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
