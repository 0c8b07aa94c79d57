"""Court cases. These rows are private: no live table, release or export reads them."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

cases = sa.Table(
    "cases",
    METADATA,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("sha256", sa.Text, nullable=False),  # of the PDF, in the restricted store
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Column("filename", sa.Text, nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False),
)

executions = sa.Table(
    "case_executions",
    METADATA,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("case_id", sa.Text, sa.ForeignKey(cases.c.id), nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False, index=True),
    sa.Column("options", sa.Text, nullable=False),  # JSON
    sa.Column("reason", sa.Text),
    sa.Column("message", sa.Text),  # why it failed, or what the user must do
    sa.Column("retries", sa.Integer, nullable=False),
    sa.Column("extraction", sa.Text),  # the SHA-256 of each step's output
    sa.Column("analysis", sa.Text),
    sa.Column("phases", sa.Text),  # the ids of those to review, joined by spaces
    sa.Column("created_at", sa.DateTime, nullable=False),
    sa.Column("started_at", sa.DateTime),
    sa.Column("updated_at", sa.DateTime, nullable=False),
    sa.Column("materialized_at", sa.DateTime),  # when Dagster recorded its artifacts
    sa.UniqueConstraint("case_id", "version"),
)

# Append-only. Reviews are events too.
events = sa.Table(
    "case_events",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("execution_id", sa.Text, sa.ForeignKey(executions.c.id), nullable=False, index=True),
    sa.Column("at", sa.DateTime, nullable=False),
    sa.Column("event", sa.Text, nullable=False),  # transition, review, log, download
    sa.Column("detail", sa.Text, nullable=False),  # JSON
)

artifacts = sa.Table(
    "case_artifacts",
    METADATA,
    sa.Column("execution_id", sa.Text, sa.ForeignKey(executions.c.id), primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
)
