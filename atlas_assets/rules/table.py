"""The table of comparisons."""

from atlas_assets.domain.columns import YEAR, ente, text
from atlas_assets.metadata.model import MONEY, SHA256, Column, Table
from atlas_assets.rules.model import State

COMPARISONS = Table(
    "atlas_comparison_runs",
    "The current result of one rule for one ente and period, or for one record",
    (
        Column(
            "uid",
            "VARCHAR",
            "`cmp_` and 32 hex digits of `manifesto_hash`",
            True,
            "cmp_[0-9a-f]{32}",
            digest=True,
        ),
        Column("regra", "VARCHAR", "The rule's slug", True, level="regra"),
        Column("regra_versao", "INTEGER", "The rule's version", True),
        ente(
            description="The ente that it is about; null when the source does not say whose record it is",
            required=False,
        ),
        YEAR,
        Column("periodo", "INTEGER", "The report's period number, for a rule about a report"),
        Column(
            "estado",
            "VARCHAR",
            "The result. No state means illegal",
            True,
            values=tuple(s.value for s in State),
        ),
        text("motivo", "The result in one sentence", required=True),
        Column("valor", MONEY, "The figure compared, in the rule's unit; null when it could not be computed"),
        text("faixa", "The legal band that `valor` falls in, for a rule that has bands"),
        Column(
            "nivel",
            "VARCHAR",
            "About an ente, one record, or a summary of many",
            True,
            values=("ente", "achado", "resumo"),
        ),
        text("escopo", "What it is about, as JSON. With `regra`, the same across recomputations", required=True),
        text("fornecedor_raiz", "The CNPJ root of the supplier that it is about, if any"),
        text("comando", "For EVIDENCIA_INSUFICIENTE, the command that would collect what is missing, if any can"),
        Column("evidence_uids", "VARCHAR[]", "The records cited one by one in the manifest", True, digest=True),
        text(
            "manifesto",
            "Rule, parameters, scope, inputs, calculation and result, as RFC 8785 JSON",
            required=True,
        ),
        Column("manifesto_hash", "VARCHAR", "SHA-256 of `manifesto`", True, SHA256, digest=True),
    ),
    key=("regra", "escopo"),
    levels=("ente", "ano", "regra"),
)
