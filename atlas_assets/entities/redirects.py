"""Which ids are one entity: by official identifier, by the operator's decisions, then by unambiguous names.

Links between official identifiers have a table of their own. It seldom changes, and is all that
the contracts' aliases and edges depend on, so news and most merges never recompute those.
"""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from atlas_assets.brazil import ibge
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.news import BODIES
from atlas_assets.entities import decisions, ids
from atlas_assets.entities.decisions import BY_MODEL, DIFFERENT, SAME
from atlas_assets.entities.ids import Groups
from atlas_assets.entities.spelling import words_sql
from atlas_assets.entities.tables import IDENTIFIERS, REDIRECTS, SPANS
from atlas_assets.lake.lake import Lake
from atlas_assets.metadata.model import Derivation, Grain

Links = Iterable[tuple[str, str, str]]  # an id, where it leads, and why
# The Union's CNPJ in SICONFI is one ministry's, so it links nothing.
_OFFICIAL_LINKS = f"""
    WITH buyers AS (
        SELECT 'cnpj:' || left(orgao_cnpj, 8) AS id, ente_codigo, {words_sql("orgao_nome")} AS nome,
            {words_sql("municipio_nome")} AS cidade
        FROM (SELECT DISTINCT orgao_cnpj, orgao_nome, ente_codigo, municipio_nome FROM atlas_contratos)
    ), links (id, target, motivo, ordem) AS (
        SELECT 'cnpj:' || left(cnpj, 8), 'ibge:' || codigo_ibge, 'CNPJ do ente no SICONFI', 1 FROM atlas_entes
        WHERE cnpj IS NOT NULL AND codigo_ibge <> '{ibge.UNION}'
        UNION ALL
        SELECT id, 'ibge:' || ente_codigo, 'CNPJ do município no PNCP', 2 FROM buyers WHERE length(ente_codigo) = 7
            AND nome IN ('municipio ' || cidade, 'prefeitura ' || cidade, 'prefeitura municipal ' || cidade)
        UNION ALL
        SELECT 'cnpj:' || left(recebedor_cnpj, 8), 'ibge:' || ente_codigo, 'CNPJ do município no TransfereGov', 2
        FROM atlas_transferencias WHERE length(ente_codigo) = 7 AND length(recebedor_cnpj) = 14
            AND regexp_matches(lower(strip_accents(recebedor_nome)), '^(municipio|prefeitura) ')
        UNION ALL
        SELECT id, 'siorg:' || codigo_siorg, 'comprador federal com o nome do órgão no SIORG', 3 FROM buyers b
        JOIN atlas_orgaos o ON b.nome = {words_sql("o.nome")} WHERE ente_codigo = '{ibge.UNION}')
    SELECT id, min(target), min(motivo) FROM (FROM links QUALIFY ordem = min(ordem) OVER (PARTITION BY id))
    GROUP BY id HAVING count(DISTINCT target) = 1 ORDER BY id"""
# A name in the news that exactly one CNPJ root has. It must be a company's of two words, or a long one:
# a short one with no legal form, such as "Polícia Civil", is also many other bodies'.
_SUPPLIER_LINKS = rf"""
    WITH named AS (
        SELECT id, {words_sql("nome")} AS chave
        FROM (SELECT DISTINCT id, nome FROM {SPANS.name} WHERE regexp_matches(id, '^(org|firma):[^.]+$'))
    ), companies AS (
        SELECT raiz, nome, {words_sql("nome")} AS chave FROM (
            SELECT fornecedor_raiz, fornecedor_nome FROM atlas_contratos
            UNION SELECT cnpj_raiz, coalesce(razao_social, nome) FROM atlas_sancoes) names (raiz, nome)
        WHERE raiz IS NOT NULL)
    SELECT id, 'cnpj:' || min(raiz), 'nome de um único CNPJ' FROM named JOIN companies USING (chave)
    WHERE contains(chave, ' ') GROUP BY id HAVING count(DISTINCT raiz) = 1
        AND bool_or(regexp_matches(nome, '(?i) (ltda|eireli|s[./]? ?a)\b') OR len(string_split(chave, ' ')) > 3)
    ORDER BY id"""
_YEARLESS_LAWS = rf"""
    WITH laws AS (SELECT DISTINCT id FROM {SPANS.name} WHERE tipo = 'LAW')
    SELECT cited.id, min(dated.id), 'única norma com esse tipo e número' FROM laws cited JOIN laws dated
        ON cited.id = regexp_replace(dated.id, '^norma:(.+):(.+):\d+$', 'law:\1-\2') AND cited.id <> dated.id
    GROUP BY cited.id HAVING count(*) = 1 ORDER BY 1"""
_ACRONYMS = f"""
    SELECT 'sigla:' || regexp_replace(lower(strip_accents(sigla)), '[^a-z0-9]', '', 'g') AS curto, list(DISTINCT id)
    FROM {SPANS.name} WHERE sigla IS NOT NULL GROUP BY curto
    HAVING curto IN (SELECT id FROM {SPANS.name} WHERE starts_with(id, 'sigla:')) ORDER BY curto"""


class _Registry:
    def __init__(self, decided: dict[str, Any]) -> None:
        self.groups = Groups(decided[DIFFERENT])
        self.reasons: dict[str, str] = {}

    def join(self, old: str, new: str, why: str) -> None:
        if self.groups.head(old) != self.groups.head(new):
            self.reasons[self.groups.join(old, new)] = why

    def join_names(self, links: Links) -> None:
        """A name never brings two official identifiers together."""
        for old, new, why in links:
            both_official = all(ids.is_official(self.groups.head(end)) for end in (old, new))
            if not (both_official or self.groups.obstacle(old, new)):
                self.join(old, new, why)

    def table(self) -> pa.Table:
        old = sorted(self.reasons)
        columns = {"id": old, "entity_id": map(self.groups.head, old), "motivo": map(self.reasons.get, old)}
        return pa.table({name: pa.array(list(values), pa.string()) for name, values in columns.items()})


def _decided(inputs: Inputs) -> Links:
    return (
        (old, new, method if method == BY_MODEL else f"decisão ({method})")
        for old, new, method in inputs.settings[SAME]
    )


def _official_decisions(lake: Lake) -> dict[str, list[list[str]]]:
    in_force = decisions.in_force(lake).items()
    return {kind: [pair for pair in pairs if all(map(ids.is_official, pair[:2]))] for kind, pairs in in_force}


def _identifiers(inputs: Inputs) -> pa.Table:
    registry, apart = _Registry(inputs.settings), set(map(frozenset, inputs.settings[DIFFERENT]))
    for old, new, why in inputs.con.execute(_OFFICIAL_LINKS).fetchall():
        if frozenset((old, new)) not in apart:
            registry.join(old, new, why)
    for old, new, why in _decided(inputs):
        if not registry.groups.obstacle(old, new):
            registry.join(old, new, why)
    return registry.table()


def _redirects(inputs: Inputs) -> pa.Table:
    registry, query = _Registry(inputs.settings), inputs.con.execute
    for link in query(f"FROM {IDENTIFIERS.name} ORDER BY id").fetchall():
        registry.join(*link)
    registry.join_names(_decided(inputs))
    if any(publication.rows for publication in inputs.of(SPANS.name)):
        registry.join_names(query(_SUPPLIER_LINKS).fetchall())
        registry.join_names(query(_YEARLESS_LAWS).fetchall())
        for short, bases in query(_ACRONYMS).fetchall():
            if len(set(map(registry.groups.head, bases))) == 1:  # never across different bases
                registry.join_names([(short, min(bases), "sigla de um único nome")])
    return registry.table()


DERIVATIONS = (
    Derivation(
        "entity_identifiers", IDENTIFIERS, "entities", Grain.NONE,
        ("atlas_entes", "atlas_contratos", "atlas_transferencias", BODIES.name),
        _identifiers, "1", settings=_official_decisions,
    ),
    Derivation(
        "entity_redirects", REDIRECTS, "entities", Grain.NONE,
        (IDENTIFIERS.name, SPANS.name, "atlas_contratos", "atlas_sancoes", "atlas_municipios"),
        _redirects, "1", settings=decisions.in_force,
    ),
)  # fmt: skip
