"""What was asked of the sources, and what they served."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

runs = sa.Table(
    "collection_runs",
    METADATA,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("fonte", sa.Text, nullable=False, index=True),
    sa.Column("metodo", sa.Text, nullable=False),  # coleta, importacao
    sa.Column("pedido", sa.Text, nullable=False),  # the request, as JSON
    sa.Column("status", sa.Text, nullable=False),  # running, collected, done, partial, failed
    sa.Column("iniciado_em", sa.DateTime, nullable=False),
    sa.Column("terminado_em", sa.DateTime),
    sa.Column("dagster_run_id", sa.Text, index=True),
)

steps = sa.Table(
    "collection_steps",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("run_id", sa.Text, sa.ForeignKey(runs.c.id), nullable=False, index=True),
    sa.Column("nome", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),  # ok, skip, error
    sa.Column("registros", sa.BigInteger),
    sa.Column("latencia_ms", sa.BigInteger, nullable=False),
    sa.Column("mensagem", sa.Text),
    sa.Column("registrado_em", sa.DateTime, nullable=False),
)

snapshots = sa.Table(
    "snapshots",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("fonte", sa.Text, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False, index=True),
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Column("nome", sa.Text, nullable=False),
    sa.Column("url", sa.Text, index=True),  # null for an imported file
    sa.Column("http_status", sa.Integer),
    sa.Column("hora_servidor", sa.Text),  # Last-Modified, or a listing's time, as the server wrote it
    sa.Column("coletado_em", sa.DateTime, nullable=False),
    sa.Column("visto_em", sa.DateTime, nullable=False),  # the file's declared date, else coletado_em
    sa.Column("contexto", sa.Text, nullable=False),  # JSON handed to the parser
    sa.Column("run_id", sa.Text, sa.ForeignKey(runs.c.id), nullable=False, index=True),
    sa.Column("estado", sa.Text, nullable=False),  # pending, read, refused, kept (not records)
    sa.Column("parser_versao", sa.Integer),
    sa.Column("rejeitados", sa.Integer),
    sa.Index("ix_snapshots_fonte_estado", "fonte", "estado"),
)

# Coverage that a collector states, waiting until its snapshots become evidence.
claims = sa.Table(
    "claims",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("fonte", sa.Text, nullable=False, index=True),
    sa.Column("corpo", sa.Text, nullable=False),
)

paces = sa.Table(
    "paces",
    METADATA,
    sa.Column("host", sa.Text, primary_key=True),
    sa.Column("next_at", sa.Double, nullable=False),
    sa.Column("penalty", sa.Double, nullable=False),
)
