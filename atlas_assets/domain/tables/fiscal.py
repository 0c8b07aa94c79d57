"""SICONFI's entes, filings and report cells."""

from atlas_assets.brazil import cnpj
from atlas_assets.domain.accounts import CODE_OF_LABEL_SQL
from atlas_assets.domain.columns import YEAR, ente, money, strings, text
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

_ORIGIN = ("fonte_url", "metodo_coleta", "snapshot_sha256")
_PERIOD = (
    text("periodicidade", "M monthly, B two-monthly, Q four-monthly, S half-yearly, A yearly", "periodicidade"),
    Column("periodo", "INTEGER", "The period's number within the year", origin="periodo"),
    text("instituicao", "The body that filed", "instituicao", required=True),
)

ENTES = Table(
    "atlas_entes",
    "One government that files fiscal reports",
    (
        ente(),
        text("nome", "Its name in SICONFI", "ente"),
        text("esfera", "U Union, E state, D Federal District, M municipality", "esfera"),
        Column(
            "cnpj",
            "VARCHAR",
            "Its own CNPJ; councils, funds and autarchies have others",
            pattern=cnpj.PATTERN,
            origin="cnpj",
        ),
        *PROVENANCE,
    ),
    key=("codigo_ibge",),
    levels=("ente",),
)

DELIVERIES = Table(
    "atlas_entregas",
    "The latest status of one report that one body filed",
    (
        ente(),
        YEAR,
        *_PERIOD,
        text("entregavel", "The report", "entregavel", required=True),
        text("status", "HO homologated, RE rectified", "status_relatorio"),
        Column("data_status", "TIMESTAMP", "When the latest status was set", origin="data_status"),
        text("tipo_relatorio", "P standard, S simplified", "tipo_relatorio"),
        *PROVENANCE,
    ),
    key=("urn",),
    levels=("ente", "ano"),
)

CELLS = Table(
    "atlas_celulas_fiscais",
    "One filled cell of a fiscal report. SICONFI omits zeros, so a missing cell is zero or never filled in",
    (
        Column("relatorio", "VARCHAR", "The report", True, values=("RGF", "RREO", "DCA")),
        Column(
            "leiaute",
            "VARCHAR",
            "`api`, or `finbra` for the website's export. An annex can be here in both: never add them",
            True,
            values=("api", "finbra"),
        ),
        ente(),
        YEAR,
        *_PERIOD,
        text("poder", "E executive, L legislative, J judicial, M prosecution, D public defence", "co_poder"),
        text("anexo", "The annex", "anexo", required=True),
        text("rotulo", "`Padrão`, or the name of a consortium", "rotulo"),
        Column("coluna", "VARCHAR", "The column", True, origin="coluna", level="celula"),
        text("cod_conta", "The line's code; from Finbra, known only for the main lines. Select by this", "cod_conta"),
        text("conta", "The line's label", "conta"),
        money("valor", "Reais, or a percentage where the column says so", "valor"),
        *(column for column in EVIDENCES.columns if column.name in _ORIGIN),
        *PROVENANCE,
    ),
    key=(),
    levels=("ente", "ano", "celula"),
)

_COMMON = """ente_codigo AS codigo_ibge, year(dia) AS ano, p.periodicidade, p.periodo, p.instituicao,
    evidence_uid, urn, content_hash"""

PROJECTIONS = (
    Projection(
        "domain_entes",
        ENTES,
        "siconfi",
        ("ente",),
        strings("ente esfera cnpj"),
        """SELECT ente_codigo AS codigo_ibge, p.ente AS nome, p.esfera, p.cnpj, evidence_uid, urn, content_hash
        FROM evidencias""",
    ),
    Projection(
        "domain_entregas",
        DELIVERIES,
        "siconfi",
        ("entrega",),
        strings("periodicidade periodo instituicao entregavel status_relatorio data_status tipo_relatorio"),
        f"""SELECT {_COMMON}, p.entregavel, p.status_relatorio AS status, p.data_status, p.tipo_relatorio
        FROM evidencias""",
    ),
    Projection(
        "domain_celulas_fiscais",
        CELLS,
        "siconfi",
        ("rgf", "rreo", "dca", "finbra"),
        {
            **strings("periodicidade periodo instituicao co_poder anexo"),
            "celulas": [strings("rotulo coluna cod_conta conta valor")],
        },
        f"""SELECT * REPLACE (coalesce(cod_conta, {CODE_OF_LABEL_SQL}) AS cod_conta) FROM (
            SELECT upper(split_part(p.anexo, '-', 1)) AS relatorio, if(tipo = 'finbra', tipo, 'api') AS leiaute,
                {_COMMON}, {", ".join(_ORIGIN)}, p.co_poder AS poder, p.anexo, unnest(p.celulas, recursive := true)
            FROM evidencias)""",
    ),
)
