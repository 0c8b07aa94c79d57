"""Turns a rule's comparisons into manifests, whose hashes are their uids."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

import msgspec
import pyarrow as pa

from atlas_assets.brazil.money import rounded
from atlas_assets.domain.inputs import Inputs
from atlas_assets.evidence.canonical import canonical, content_hash
from atlas_assets.metadata.model import Derivation, Grain
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Parameter, Rule, State, Step, collect_command
from atlas_assets.rules.parameters import applied, settings_of
from atlas_assets.rules.table import COMPARISONS

_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("uid", "regra", "codigo_ibge", "estado", "motivo", "faixa", "nivel", "escopo"), pa.string()),
        **dict.fromkeys(("comprador", "fornecedor_raiz", "comando", "manifesto", "manifesto_hash"), pa.string()),
        **dict.fromkeys(("regra_versao", "ano", "periodo"), pa.int32()),
        "valor": pa.decimal128(24, 4),
        "evidence_uids": pa.list_(pa.string()),
    }
)


@lru_cache(maxsize=1024)
def _parameter(p: Parameter) -> msgspec.Raw:
    """Encoded once, as thousands of manifests repeat it."""
    fields = {"nome": p.name, "valor": p.value, "base": p.basis, "de": p.start, "ate": p.end}
    return msgspec.Raw(canonical(fields | {"criterio_do_atlas": p.policy}))


@lru_cache(maxsize=4096)
def _step(step: Step) -> msgspec.Raw:
    """Summaries repeat the same few counts."""
    return msgspec.Raw(canonical({"descricao": step.description, "valor": step.value, "unidade": step.unit}))


def row_of(rule: Rule, comparison: Comparison) -> dict[str, Any]:
    """No clock, run id, path or evidence uid is in the manifest, so equal inputs give an equal uid anywhere."""
    c = comparison
    if c.state not in rule.states:
        raise ValueError(f"{rule.slug} does not declare the state {c.state}")
    scope = canonical({"codigo_ibge": c.ente, "ano": c.year, "periodo": c.period, **c.scope})
    remedy = None
    if c.state is State.INS and c.remedy != "":
        remedy = c.remedy or collect_command(rule.sources, c.ente, c.year)
    cited = sorted({(row["urn"], row["content_hash"], row["evidence_uid"]) for row in c.inputs})
    value = None if c.value is None else rounded(c.value, 4)
    manifest = canonical(
        {
            "regra": rule.slug,
            "regra_versao": rule.version,
            "base_legal": rule.legal_basis,
            "parametros": [_parameter(p) for p in c.parameters],
            "escopo": msgspec.Raw(scope),
            "entradas": [{"urn": urn, "content_hash": digest} for urn, digest, _ in cited],
            "conjuntos": [
                {"tabela": s.table, "filtro": s.where, "registros": s.records, "sha256": s.sha256} for s in c.sets
            ],
            "calculo": list(map(_step, c.steps)),
            "estado": c.state.value,
            "faixa": c.band,
            "motivo": c.reason,
            "valor": value,
            "comando": remedy,
        }
    )
    digest = content_hash(manifest)
    return {
        "uid": f"cmp_{digest[:32]}",
        "regra": rule.slug,
        "regra_versao": rule.version,
        "codigo_ibge": c.ente,
        "ano": c.year,
        "periodo": c.period,
        "estado": c.state.value,
        "motivo": c.reason,
        "valor": value,
        "faixa": c.band,
        "nivel": c.level,
        "escopo": scope,
        "comprador": c.buyer,
        "fornecedor_raiz": c.supplier,
        "comando": remedy,
        "evidence_uids": [uid for _, _, uid in cited],
        "manifesto": manifest,
        "manifesto_hash": digest,
    }


def _table(rows: Iterable[dict[str, Any]]) -> pa.Table:
    batches, waiting = [], []
    for row in rows:
        waiting.append(row)
        if len(waiting) == 10_000:
            batches.append(pa.RecordBatch.from_pylist(waiting, _SCHEMA))
            waiting = []
    return pa.Table.from_batches([*batches, pa.RecordBatch.from_pylist(waiting, _SCHEMA)])


def evaluate(rule: Rule, inputs: Inputs) -> pa.Table:
    facts = Facts(**vars(inputs), parameters=msgspec.convert(inputs.settings, list[Parameter]))
    made = _table(row_of(rule, comparison) for comparison in rule.evaluate(facts))
    return pa.concat_tables([made, *facts.kept], promote_options="default")


def dataset_of(rule: Rule) -> str:
    return f"comparisons_{rule.slug.replace('-', '_')}"


def derivation_of(rule: Rule) -> Derivation:
    """The parameters are stored with each publication, so it can be replayed after they change."""
    return Derivation(
        dataset_of(rule),
        COMPARISONS,
        "comparisons",
        Grain.YEAR,
        rule.driven_by,
        partial(evaluate, rule),
        str(rule.version),
        rule.also_reads,
        asset="comparisons",
        settings=lambda lake: settings_of(rule, applied(lake)),
        slicing=rule.slicing,
    )
