"""The table of comparisons."""

from atlas_assets.domain.columns import YEAR, ente, text
from atlas_assets.metadata.model import MONEY, SHA256, Column, Table
from atlas_assets.rules.model import State

COMPARISONS = Table(
    "atlas_comparison_runs",
    "O resultado atual de uma regra para um ente e um período, ou para um registro",
    (
        Column(
            "uid",
            "VARCHAR",
            "`cmp_` e 32 dígitos hexadecimais de `manifesto_hash`",
            True,
            "cmp_[0-9a-f]{32}",
            digest=True,
        ),
        Column("regra", "VARCHAR", "Identificador da regra", True, level="regra"),
        Column("regra_versao", "INTEGER", "Versão da regra", True),
        ente(
            description="Ente de que trata; nulo se a fonte não diz de quem é o registro",
            required=False,
        ),
        YEAR,
        Column("periodo", "INTEGER", "Número do período, em regra sobre um relatório"),
        Column(
            "estado",
            "VARCHAR",
            "Resultado. Nenhum estado quer dizer ilegal",
            True,
            values=tuple(s.value for s in State),
        ),
        text("motivo", "O resultado em uma frase", required=True),
        Column("valor", MONEY, "Número comparado, na unidade da regra; nulo se não pôde ser calculado"),
        text("faixa", "Faixa legal em que `valor` cai, se a regra tem faixas"),
        Column(
            "nivel",
            "VARCHAR",
            "Se trata de um ente, de um registro, ou resume vários",
            True,
            values=("ente", "achado", "resumo"),
        ),
        text("escopo", "De que trata, em JSON. Com `regra`, não muda entre recálculos", required=True),
        text("comprador", "Comprador de que trata, se houver, como em `comprador` dos seus registros"),
        text("fornecedor_raiz", "Raiz do CNPJ do fornecedor de que trata, se houver"),
        text("comando", "Em EVIDENCIA_INSUFICIENTE, o comando que coletaria o que falta, se houver"),
        Column("evidence_uids", "VARCHAR[]", "Registros citados um a um no manifesto", True, digest=True),
        text(
            "manifesto",
            "Regra, parâmetros, escopo, entradas, cálculo e resultado, em JSON (RFC 8785)",
            required=True,
        ),
        Column("manifesto_hash", "VARCHAR", "SHA-256 de `manifesto`", True, SHA256, digest=True),
    ),
    key=("regra", "escopo"),
    levels=("ente", "ano", "regra"),
)
