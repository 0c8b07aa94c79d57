"""The STJ's precedents, each with whether it may be relied on."""

from atlas_assets.domain.columns import day, strings, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

IN_FORCE = ("vigente", "em_revisao")
PRECEDENTS = Table(
    "atlas_precedentes",
    "Uma súmula, um precedente qualificado ou um espelho de acórdão do STJ",
    (
        Column("precedente", "VARCHAR", "Tipo e número, como `tema-1076`", True, level="precedente"),
        Column("tipo", "VARCHAR", "Tipo de registro", True, values=("espelho", "sumula", "tema")),
        text("titulo", "Como é citado", required=True),
        text("situacao", "Situação, nas palavras do tribunal; um espelho não a tem", "situacao"),
        Column(
            "validade",
            "VARCHAR",
            "Derivada da situação. `em_revisao`: vigente, mas sobrestado ou em revisão. `pendente`: ainda sem tese. "
            "`desconhecida`: situação que o Atlas não conhece",
            True,
            values=(*IN_FORCE, "pendente", "revisado", "cancelado", "desconhecida"),
        ),
        text("tese", "Enunciado da súmula, ou tese", "teseFirmada"),
        text("texto", "Questão submetida, ou ementa", "ementa"),
        text("assuntos", "Ramo do direito e assuntos", "Assuntos"),
        text("orgao_julgador", "Órgão julgador", "orgaoJulgador"),
        text("relator", "Ministro relator de um espelho", "ministroRelator"),
        day("data_julgamento", "Data do julgamento", "dataJulgamento"),
        text("tema", "Tema que um espelho decide, como `tema-1076`", "tema"),
        text("sumula_originada", "Súmula a que um tema deu origem, como `sumula-378`", "sumulaOriginada"),
        text("citacoes", "Jurisprudência que um espelho cita", "jurisprudenciaCitada"),
        *PROVENANCE,
    ),
    key=("precedente",),
    levels=("precedente",),
)

_STATUS = "lower(strip_accents(coalesce(p.situacao, p.status, '')))"
_KEY = "regexp_extract(urn, '[^:]+$')"
_BODIES = {"CE": "Corte Especial", "S1": "Primeira Seção", "S2": "Segunda Seção", "S3": "Terceira Seção"}

PROJECTION = Projection(
    "domain_precedentes",
    PRECEDENTS,
    "stj",
    ("espelho", "sumula", "tema"),
    strings(
        "numero enunciado status area tema orgao data tipoPrecedente numeroPrecedente situacao teseFirmada",
        "questaoSubmetidaAJulgamento Assuntos orgaoJulgador dataJulgamento sumulaOriginada siglaClasse descricaoClasse",
        "numeroProcesso numeroRegistro nomeOrgaoJulgador ministroRelator dataDecisao ementa teseJuridica",
        "jurisprudenciaCitada",
    ),
    rf"""SELECT CASE tipo WHEN 'tema' THEN {_KEY} ELSE tipo || '-' || {_KEY} END AS precedente, tipo,
        CASE tipo WHEN 'sumula' THEN 'Súmula ' || p.numero || '/STJ'
            WHEN 'tema' THEN concat_ws(' ', coalesce(p.tipoPrecedente, 'Precedente'), p.numeroPrecedente) || '/STJ'
            ELSE concat_ws(' ', coalesce(p.siglaClasse, p.descricaoClasse, 'Acórdão'),
                coalesce(p.numeroProcesso, '(registro ' || p.numeroRegistro || ')')) END AS titulo,
        coalesce(p.situacao, p.status) AS situacao,
        CASE WHEN tipo = 'espelho' THEN if(p.tema ILIKE '%cancelad%', 'cancelado', 'vigente')
            WHEN regexp_matches({_STATUS}, 'cancelad|revogad') THEN 'cancelado'
            WHEN regexp_matches({_STATUS}, 'revisad|superad') THEN 'revisado'
            WHEN tipo = 'tema' AND p.teseFirmada IS NULL THEN 'pendente'
            WHEN regexp_matches({_STATUS}, 'revisao|sobrestad|re pendente') THEN 'em_revisao'
            WHEN regexp_full_match({_STATUS}, 'ativa|vigente|transito em julgado|acordao publicado|merito julgado')
                THEN 'vigente'
            WHEN regexp_matches({_STATUS}, 'afetad|em julgamento|admitid|pendente|sem processo') THEN 'pendente'
            ELSE 'desconhecida' END AS validade,
        coalesce(p.enunciado, p.teseFirmada, p.teseJuridica) AS tese,
        coalesce(p.questaoSubmetidaAJulgamento, p.ementa) AS texto,
        if(tipo = 'sumula', nullif(concat_ws(', ', p.area, p.tema), ''), p.Assuntos) AS assuntos,
        CASE p.orgaoJulgador {" ".join(f"WHEN '{code}' THEN '{name}'" for code, name in _BODIES.items())}
            ELSE coalesce(p.orgaoJulgador, p.nomeOrgaoJulgador, p.orgao) END AS orgao_julgador,
        p.ministroRelator AS relator,
        try_strptime(coalesce(p.dataJulgamento, p.data, p.dataDecisao), ['%Y-%m-%d', '%Y%m%d']) AS data_julgamento,
        if(tipo = 'espelho', 'tema-' || nullif(regexp_extract(p.tema, '(?:^|Repetitivo )(\d+)(?:\s|$)', 1), ''), NULL)
            AS tema,
        'sumula-' || nullif(regexp_extract(p.sumulaOriginada, '\d+'), '') AS sumula_originada,
        p.jurisprudenciaCitada AS citacoes, evidence_uid, urn, content_hash
    FROM evidencias""",
)
