"""DATASUS's files, the bulk tables that their rows go to, and the indicators counted from those."""

from typing import TYPE_CHECKING

from atlas_assets.brazil.ibge import STATE_CODES
from atlas_assets.domain.columns import YEAR, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.places import OBSERVATIONS, PLACES
from atlas_assets.metadata.model import PROVENANCE, SHA256, Column, Derivation, Grain, Projection, Table
from atlas_assets.sources.datasus.datasets import DATASETS, SYSTEMS, Dataset

if TYPE_CHECKING:
    import pyarrow as pa

_MONTH = Column("mes", "INTEGER", "Mês no nome do arquivo; nulo em arquivo anual")
_STATE = Column("sigla_uf", "VARCHAR", "UF no nome do arquivo; `BR` em arquivo nacional", True)
_STATUS = Column(
    "situacao", "VARCHAR", "Pasta que listava o arquivo; nula se ele foi importado", values=("final", "preliminar")
)

FILES = Table(
    "atlas_datasus_arquivos",
    "Um arquivo do DATASUS, cujas linhas estão na tabela `tabela`",
    (
        text("tabela", "Conjunto de dados, como `sim_obitos`", required=True),
        text("escopo", "Período e UF, como `2022-03|AC`", required=True),
        text("parte", "Letra ou número, quando o mês vem em partes"),
        Column("nome", "VARCHAR", "Nome do arquivo", True, level="arquivo"),
        Column("ano", "INTEGER", "Ano no nome; nulo em um modelo vazio", unit="year"),
        _STATUS,
        Column("sha256", "VARCHAR", "SHA-256 do arquivo", True, SHA256, digest=True),
        Column("partes", "VARCHAR[]", "SHA-256 de cada parte listada com ele", digest=True),
        Column("bytes", "BIGINT", "Tamanho", True),
        Column("linhas", "BIGINT", "Registros que o cabeçalho declara", True),
        text("fonte_url", "Endereço lido; a página da fonte, se o arquivo foi importado", required=True),
        Column("snapshot_sha256", "VARCHAR", "SHA-256 do arquivo, ou do seu pacote", True, SHA256, digest=True),
        Column("coletado_em", "TIMESTAMP", "Quando o Atlas o guardou, em UTC", True),
        Column("parser_versao", "INTEGER", "Versão do leitor que o interpretou", True),
        *PROVENANCE,
    ),
    key=("nome",),
    levels=("arquivo",),
)
PROJECTION = Projection(
    "domain_datasus_arquivos",
    FILES,
    "datasus",
    tuple(DATASETS),
    strings("nome escopo parte situacao sha256 bytes linhas") | {"partes": ["VARCHAR"]},
    """SELECT tipo AS tabela, p.*, year(dia) AS ano, fonte_url, snapshot_sha256, coletado_em, parser_versao,
        evidence_uid, urn, content_hash FROM evidencias""",
)


def bulk_table(dataset: Dataset) -> Table:
    """The columns that Atlas adds. The file's own follow them, in lower case."""
    whose = "do estabelecimento" if dataset.system == "cnes" else "de residência"
    return Table(
        dataset.name,
        dataset.description,
        (
            YEAR,
            _MONTH,
            _STATE,
            _STATUS,
            Column("arquivo_sha256", "VARCHAR", "SHA-256 do arquivo que contém a linha", True, digest=True),
            Column("arquivo_linha", "BIGINT", "Número da linha no arquivo, a partir de 1", True, level="registro"),
            text("codigo_municipio", f"Os 6 primeiros dígitos do código IBGE do município {whose}"),
            text("valores_ilegiveis", "Cada número ou data ilegível, e por isso nulo, como `campo=texto`"),
        ),
        key=(),  # hash and row number are unique as made, and proving it again would take memory by the row
        levels=("ano", "registro"),
    )


# Each system's main table. The others exist in a release once they have a file.
BULK_TABLES = tuple(bulk_table(datasets[0]) for datasets in SYSTEMS.values())
# The municipalities whose seventh digit is not the check digit of the first six.
_IRREGULAR = "2201919 2201988 2202251 2611533 3117836 3152131 4305871 5203939 5203962"


def full_code(six: str) -> str | None:
    """The 7-digit code, for a state that IBGE's list was not collected for. `xx0000` is "municipality unknown"."""
    if not (len(six) == 6 and six.isascii() and six.isdigit()) or six.endswith("0000"):
        return None
    total = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(six))
    return next((code for code in _IRREGULAR.split() if code.startswith(six)), f"{six}{-total % 10}")


def _indicators(inputs: Inputs) -> "pa.Table":
    """A state's file holds all of its residents. Its total includes those of no known municipality."""
    inputs.con.execute("""CREATE TEMP TABLE contagens AS
        SELECT tabela, ano, sigla_uf, arquivo_sha256, codigo_municipio, count(*) AS linhas FROM (
            SELECT 'sim_obitos' AS tabela, * FROM sim_obitos
            UNION ALL SELECT 'sinasc_nascidos', * FROM sinasc_nascidos) GROUP BY ALL""")
    listed = {
        row["codigo_ibge"][:6]: row["codigo_ibge"] for row in inputs.rows(f"SELECT codigo_ibge FROM {PLACES.name}")
    }
    states = {code[:2] for code in listed}
    found = inputs.con.execute("SELECT DISTINCT codigo_municipio FROM contagens WHERE codigo_municipio NOTNULL")
    codes = [listed.get(six) if six[:2] in states else full_code(six) for (six,) in found.fetchall()]
    return inputs.arrow(
        """WITH estados AS (SELECT unnest($ufs) AS sigla_uf, unnest($states) AS estado), totais AS (
            SELECT tabela, ano, arquivo_sha256, estado AS codigo_ibge, sum(linhas) AS valor
            FROM contagens JOIN estados USING (sigla_uf) GROUP BY ALL
            UNION ALL
            SELECT tabela, ano, arquivo_sha256, codigo, linhas FROM contagens JOIN estados USING (sigla_uf)
            JOIN (SELECT unnest($codes::VARCHAR[]) AS codigo)
                ON left(codigo, 6) = codigo_municipio AND left(codigo, 2) = estado
        )
        SELECT codigo_ibge, indicador, valor, 'pessoas' AS unidade, t.ano, t.ano AS ano_base, fonte_nome, fonte_url,
            'derivado' AS metodo_coleta, snapshot_sha256 AS hash_raw, 'media' AS confianca,
            'Contagem das linhas de ' || nome || ', por ' || criterio || '.' || CASE situacao
                WHEN 'preliminar' THEN ' Dados preliminares, sujeitos a revisão.' WHEN 'final' THEN ''
                ELSE ' Arquivo importado: não se sabe se é final ou preliminar.' END AS nota_metodologica,
            evidence_uid, urn, content_hash
        FROM totais t
        JOIN atlas_datasus_arquivos a ON (a.tabela, a.ano, a.sha256) = (t.tabela, t.ano, t.arquivo_sha256)
        JOIN (VALUES
            ('sim_obitos', 'obitos', 'Ministério da Saúde, SIM', 'local de residência'),
            ('sinasc_nascidos', 'nascidos_vivos', 'Ministério da Saúde, SINASC', 'local de residência da mãe')
        ) series (tabela, indicador, fonte_nome, criterio) ON series.tabela = t.tabela
        WHERE split_part(a.escopo, '|', 2) = (SELECT sigla_uf FROM estados WHERE estado = left(codigo_ibge, 2))
        ORDER BY ALL""",
        {"ufs": list(STATE_CODES), "states": list(STATE_CODES.values()), "codes": list(filter(None, codes))},
    )


INDICATORS = Derivation(
    "domain_observations_datasus",
    OBSERVATIONS,
    "domain",
    Grain.YEAR,
    ("sim_obitos", "sinasc_nascidos", FILES.name),
    _indicators,
    "1",
    also_reads=(PLACES.name,),
)
