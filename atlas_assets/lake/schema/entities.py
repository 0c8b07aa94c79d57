"""Decisions about entities, the review queue, the token ledger and the graph server's syncs."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

decisions = sa.Table(
    "entity_decisions",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("decisao", sa.Text, nullable=False),  # same, different
    sa.Column("origem", sa.Text, nullable=False),  # the id that a merge gives up
    sa.Column("destino", sa.Text, nullable=False),
    sa.Column("metodo", sa.Text, nullable=False),  # manual, dedup, wikidata, modelo
    sa.Column("motivo", sa.Text, nullable=False),
    sa.Column("por", sa.Text, nullable=False),
    sa.Column("em", sa.DateTime, nullable=False),
    sa.Column("desfeita_por", sa.Text),
    sa.Column("desfeita_em", sa.DateTime),
)

queue = sa.Table(
    "entity_queue",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("origem", sa.Text, nullable=False),
    sa.Column("destino", sa.Text, nullable=False),  # empty when there is no candidate
    sa.Column("nome_origem", sa.Text, nullable=False),
    sa.Column("nome_destino", sa.Text, nullable=False),
    sa.Column("motivo", sa.Text, nullable=False),
    sa.UniqueConstraint("origem", "destino", name="uq_entity_queue_pair"),
)

# One row a day, model and job. `*_reservada` is what calls in flight, or lost in a crash, may cost at most.
ledger = sa.Table(
    "token_ledger",
    METADATA,
    sa.Column("dia", sa.Date, primary_key=True),
    sa.Column("modelo", sa.Text, primary_key=True),
    sa.Column("tarefa", sa.Text, primary_key=True),
    *(
        sa.Column(name, sa.BigInteger, nullable=False, server_default="0")
        for name in ("chamadas", "entrada", "saida", "entrada_reservada", "saida_reservada", "esgotado")
    ),
)

syncs = sa.Table(
    "graph_syncs",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("release", sa.Integer, nullable=False),
    sa.Column("supressoes", sa.Integer, nullable=False),
    sa.Column("em", sa.DateTime, nullable=False),
)
