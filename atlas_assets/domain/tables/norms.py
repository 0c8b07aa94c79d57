"""Federal norms, from the Senado's list and details and from normas.leg.br."""

from typing import TYPE_CHECKING

from atlas_assets.domain.columns import day, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.metadata.model import PROVENANCE, Column, Derivation, Grain, Projection, Table

if TYPE_CHECKING:
    import pyarrow as pa

_COLUMNS = (
    Column("id_senado", "VARCHAR", "Identificador no Senado", origin="id", level="norma"),
    text("urn_lexml", "URN do LexML, como publicada; nula até a coleta do detalhe", "urlDocumento"),
    Column("ano", "INTEGER", "Ano da assinatura", unit="year", origin="dataassinatura"),
    text("tipo", "LEI, LCP, DEC, MPV, EMC etc.", "tipo"),
    text("numero", "Número, com o da reedição: 2206-1", "numero"),
    text("nome", "Nome", "normaNome"),
    day("data_assinatura", "Assinatura", "dataassinatura"),
    text("ementa", "Ementa", "ementa"),
    Column("normas_posteriores", "VARCHAR[]", "Ids, no Senado, das normas posteriores que a afetam", origin="vides"),
    text("texto_vigente_url", "Texto vigente, não oficial; nulo se só há outras versões", "encoding"),
    *PROVENANCE,
)
LISTINGS = Table(
    "atlas_normas_registros",
    "Uma norma, como a lista do Senado, o seu detalhe ou o normas.leg.br a traz",
    (*_COLUMNS, Column("origem", "VARCHAR", "De qual dos três vem", True, values=("detalhe", "lista", "metadados"))),
    key=("urn",),
    levels=("norma",),
)
NORMS = Table(
    "atlas_normas",
    "Uma norma federal",
    (*_COLUMNS, Column("evidence_uids", "VARCHAR[]", "Registros que compõem a linha", True, digest=True)),
    key=("id_senado", "urn_lexml"),
    levels=("norma",),
)

PROJECTION = Projection(
    "domain_normas_registros",
    LISTINGS,
    "lexml",
    ("lista", "detalhe", "metadados"),
    {
        **strings("id tipo numero reedicao normaNome ementa name abstract"),
        "vides": [strings("codnormaposterior")],
        "sameAs": ["VARCHAR"],
        "encoding": [strings("version contentUrl")],
    },
    r"""SELECT e.tipo AS origem, year(dia) AS ano, dia AS data_assinatura, split_part(p.tipo, '-', 1) AS tipo,
        coalesce(p.id, nullif(regexp_extract(array_to_string(p.sameAs, ' '), 'DetalhaSigen\.action\?id=(\d+)', 1), ''))
            AS id_senado, nullif(url_decode(regexp_extract(urn, 'urn:lex:.*')), '') AS urn_lexml,
        p.numero || coalesce('-' || p.reedicao, '') AS numero, coalesce(p.normaNome, p.name) AS nome,
        coalesce(p.ementa, p.abstract) AS ementa,
        list_sort(list_distinct([v.codnormaposterior FOR v IN p.vides])) AS normas_posteriores,
        replace([t.contentUrl FOR t IN p.encoding IF t.version = 'Current'][1], '/api/binario/', '/api/public/binario/')
            AS texto_vigente_url, evidence_uid, urn, content_hash
    FROM evidencias e""",
)


def _norms(inputs: Inputs) -> "pa.Table":
    """Each column is the detail's, else the list's, else that of normas.leg.br."""
    merged = ", ".join(f"arg_min({column.name}, (origem, urn)) AS {column.name}" for column in _COLUMNS)
    return inputs.arrow(f"""SELECT {merged}, list_sort(list(evidence_uid)) AS evidence_uids FROM (
        SELECT *, coalesce(id_senado, min(id_senado) OVER (PARTITION BY urn_lexml), urn_lexml) AS norma
        FROM {LISTINGS.name}) GROUP BY norma ORDER BY norma""")


JOINED = Derivation("domain_normas", NORMS, "domain", Grain.NONE, (LISTINGS.name,), _norms, "1")
