"""SICONFI's entes, filings and report cells."""

from atlas_assets.brazil import cnpj
from atlas_assets.domain.accounts import CODE_OF_LABEL_SQL
from atlas_assets.domain.columns import YEAR, ente, money, strings, text
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

_ORIGIN = ("fonte_url", "metodo_coleta", "snapshot_sha256")
_PERIOD = (
    text("periodicidade", "M mensal, B bimestral, Q quadrimestral, S semestral, A anual", "periodicidade"),
    Column("periodo", "INTEGER", "Número do período no ano", origin="periodo"),
    text("instituicao", "Órgão declarante", "instituicao", required=True),
)

ENTES = Table(
    "atlas_entes",
    "Um ente que entrega relatórios fiscais",
    (
        ente(),
        text("nome", "Nome no SICONFI", "ente"),
        text("esfera", "U União, E estado, D Distrito Federal, M município", "esfera"),
        Column(
            "cnpj",
            "VARCHAR",
            "CNPJ do próprio ente; câmaras, fundos e autarquias têm outros",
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
    "A situação mais recente de um relatório entregue por um órgão",
    (
        ente(),
        YEAR,
        *_PERIOD,
        text("entregavel", "Relatório", "entregavel", required=True),
        text("status", "HO homologado, RE retificado", "status_relatorio"),
        Column("data_status", "TIMESTAMP", "Data da situação mais recente", origin="data_status"),
        text("tipo_relatorio", "P padrão, S simplificado", "tipo_relatorio"),
        *PROVENANCE,
    ),
    key=("urn",),
    levels=("ente", "ano"),
)

CELLS = Table(
    "atlas_celulas_fiscais",
    "Uma célula preenchida de relatório fiscal. O SICONFI omite zeros: a que falta é zero ou não foi preenchida",
    (
        Column("relatorio", "VARCHAR", "Relatório", True, values=("RGF", "RREO", "DCA")),
        Column(
            "leiaute",
            "VARCHAR",
            "`api`, ou `finbra` se exportado do site. Um anexo pode vir nos dois: nunca os some",
            True,
            values=("api", "finbra"),
        ),
        ente(),
        YEAR,
        *_PERIOD,
        text("poder", "E Executivo, L Legislativo, J Judiciário, M Ministério Público, D Defensoria", "co_poder"),
        text("anexo", "Anexo", "anexo", required=True),
        text("rotulo", "`Padrão`, ou o nome de um consórcio", "rotulo"),
        Column("coluna", "VARCHAR", "Coluna", True, origin="coluna", level="celula"),
        text("cod_conta", "Código da linha; no Finbra, só o das principais. Filtre por ele", "cod_conta"),
        text("conta", "Rótulo da linha", "conta"),
        money("valor", "Reais, ou percentual quando a coluna o diz", "valor"),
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
