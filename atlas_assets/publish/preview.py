"""Which published comparisons other parameters, or this Atlas's rule versions, would alter. Nothing is stored."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from atlas_assets.domain import compute, staleness
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.relations import literal
from atlas_assets.publish.reader import Reader
from atlas_assets.publish.tables import all_tables
from atlas_assets.rules.engine import derivation_of
from atlas_assets.rules.model import Rule
from atlas_assets.rules.parameters import Added, settings_of
from atlas_assets.rules.table import COMPARISONS

MANIFEST_ONLY = "manifesto"


class Change(NamedTuple):
    """`mudanca` is `nova`, `removida`, `estado`, `valor` (or band), or `manifesto` when only the working changes."""

    regra: str
    mudanca: str
    codigo_ibge: str | None
    ano: int
    estado_antes: str | None
    estado_depois: str | None
    valor_antes: Decimal | None
    valor_depois: Decimal | None
    uid_antes: str | None
    uid_depois: str | None
    escopo: str
    motivo: str


def _changes(reader: Reader, rule: Rule, added: Added, shared: dict[Any, Any]) -> Iterator[Change]:
    derivation, settings, released = derivation_of(rule), settings_of(rule, added), reader.release.publications
    published = {p.partition: p.signature for p in released if p.dataset == derivation.name}
    wanted = staleness.signatures(derivation, released, settings)
    if not (stale := sorted(partition for partition in wanted if published.get(partition) != wanted[partition])):
        return
    inputs = staleness.inputs_by_partition(derivation, released)
    read = staleness.inputs_of(inputs, stale)
    with compute.computed(reader.lake, derivation, all_tables(), read, stale, settings, shared) as (con, results):
        for partition, rows in results.items():
            con.register("depois", rows)
            before = f"FROM ({reader.view(COMPARISONS.name)}) WHERE regra = {literal(rule.slug)} AND ano = {partition}"
            found = con.execute(f"""
                SELECT regra, CASE WHEN a.uid IS NULL THEN 'nova' WHEN d.uid IS NULL THEN 'removida'
                        WHEN a.estado <> d.estado THEN 'estado'
                        WHEN a.valor IS DISTINCT FROM d.valor OR a.faixa IS DISTINCT FROM d.faixa THEN 'valor'
                        ELSE '{MANIFEST_ONLY}' END,
                    coalesce(d.codigo_ibge, a.codigo_ibge), ano, a.estado, d.estado, a.valor, d.valor, a.uid, d.uid,
                    escopo, coalesce(d.motivo, a.motivo)
                FROM ({before}) a FULL JOIN depois d USING (regra, escopo, ano)
                WHERE a.uid IS DISTINCT FROM d.uid ORDER BY escopo""")
            yield from map(Change._make, found.fetchall())


def preview(lake: Lake, rules: Iterable[Rule], added: Added) -> list[Change]:
    """Recomputes from the latest release's own inputs, so every difference comes from the rules."""
    reader = Reader(lake)
    shared: dict[Any, Any] = {}
    return [change for rule in rules for change in _changes(reader, rule, added, shared)]
