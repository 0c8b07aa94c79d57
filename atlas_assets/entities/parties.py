"""Who stands at each end of a sanction or a transfer. Both their aliases and their edges are read from here."""

import re
from collections.abc import Callable

import pyarrow as pa

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.domain.columns import root_sql
from atlas_assets.domain.inputs import Inputs
from atlas_assets.entities.sanctioners import sanctioner, town_of
from atlas_assets.entities.spelling import id_for, letters
from atlas_assets.entities.tables import GAZETTEER, REDIRECTS
from atlas_assets.entities.text.register import Entry, Register
from atlas_assets.metadata.model import Table

READS = ("atlas_sancoes", "atlas_transferencias", GAZETTEER.name, REDIRECTS.name)
UNNAMED = "Órgão não informado"
UNION = f"ibge:{ibge.UNION}"
_STATE_GOVERNMENT = re.compile(r"governo d[oe] (?:estado|distrito)|estado d")


class _Names:
    def __init__(self, inputs: Inputs) -> None:
        entries = [Entry(*row) for row in inputs.con.execute(f"FROM {GAZETTEER.name}").fetchall()]
        self.bodies = Register(entry for entry in entries if entry.id.startswith("siorg:")).by_words
        self.towns: dict[str, dict[str, str]] = {}
        for town in (entry for entry in entries if entry.is_town):
            self.towns.setdefault(town.uf or "", {})[fold(town.nome)] = town.id

    def federal(self, name: str | None) -> str | None:
        """The body in SIORG that has this name."""
        found = self.bodies.get(id_for("ORG", name)) if name and letters(name) else None
        return found.id if found and found.id.startswith("siorg:") else None

    def sanctioner(self, name: str | None, sphere: str | None, uf: str | None) -> str:
        """A court that only passed a sentence is not its state's government, so it keeps a node of its own."""
        who = sanctioner(name, sphere, uf)
        if who.sphere == "MUNICIPAL" and (town := town_of(who, self.towns)):
            return self.towns[who.uf or ""][town]
        if who.sphere == "ESTADUAL" and who.uf in ibge.STATE_CODES and _STATE_GOVERNMENT.match(who.name):
            return f"ibge:{ibge.STATE_CODES[who.uf]}"
        if who.sphere == "FEDERAL" and (body := self.federal(who.name)):
            return body
        return id_for("ORG", who.name or UNNAMED, "" if who.sphere == "FEDERAL" else who.uf or "")


def _with_ids(inputs: Inputs, view: str, columns: str, resolve: Callable[..., str | None]) -> None:
    """A view of the distinct values of some columns, each with the `id` that they name."""
    rows = inputs.arrow(f"SELECT DISTINCT {columns}")
    found = [resolve(*row.values()) for row in rows.to_pylist()]
    inputs.con.register(view, rows.append_column("id", pa.array(found, pa.string())))


def canonical(column: str, links: Table = REDIRECTS) -> str:
    """SQL for the entity that an id leads to."""
    return f"coalesce((SELECT r.entity_id FROM {links.name} r WHERE r.id = {column}), {column})"


def relations(inputs: Inputs) -> str:
    """SQL for one row a sanction or transfer: `kind`, both ends with their names, its value, dates and evidence.

    A transfer to a town's fund ends at the town. `named` is then the fund, which `dst_nomes` belong to.
    """
    names = _Names(inputs)
    _with_ids(inputs, "sanctioners", "orgao_sancionador, orgao_esfera, orgao_uf FROM atlas_sancoes", names.sanctioner)
    _with_ids(inputs, "grantors", "concedente FROM atlas_transferencias", names.federal)
    return f"""(SELECT * REPLACE ({canonical("p.src")} AS src, {canonical("p.dst")} AS dst) FROM (
        SELECT 'sanctioned' AS kind, o.id AS src, coalesce(s.orgao_sancionador, '{UNNAMED}') AS src_nome,
            'cnpj:' || cnpj_raiz AS dst, [coalesce(nome, documento), razao_social, nome_fantasia] AS dst_nomes,
            'cnpj:' || cnpj_raiz AS named, documento, NULL AS ente_codigo, valor_multa AS valor, data_inicio AS dia,
            evidence_uid
        FROM atlas_sancoes s JOIN sanctioners o ON (s.orgao_sancionador, s.orgao_esfera, s.orgao_uf)
            IS NOT DISTINCT FROM (o.orgao_sancionador, o.orgao_esfera, o.orgao_uf)
        WHERE cnpj_raiz IS NOT NULL
        UNION ALL
        SELECT 'transferred', coalesce(g.id, '{UNION}'), CASE WHEN g.id IS NULL THEN 'União' ELSE concedente END,
            coalesce('ibge:' || ente_codigo, 'cnpj:' || {root_sql("recebedor_cnpj")}) AS dst,
            [coalesce(recebedor_nome, recebedor_cnpj)], 'cnpj:' || {root_sql("recebedor_cnpj")}, recebedor_cnpj,
            ente_codigo, valor_repasse, data_assinatura, evidence_uid
        FROM atlas_transferencias LEFT JOIN grantors g USING (concedente)
        WHERE dst IS NOT NULL AND (tipo <> 'convenio' OR data_assinatura IS NOT NULL)
            AND NOT regexp_matches(coalesce(situacao, ''), '(?i)impedid|cancelad|anulad|rejeitad')) p)"""
