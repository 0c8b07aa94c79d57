"""Storage format 1. A later format is a new revision that follows this one."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table("alerts", sa.Column("chave", sa.Text, nullable=False), sa.PrimaryKeyConstraint("chave"))
    op.create_table(
        "cases",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("filename", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "claims",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("fonte", sa.Text, nullable=False),
        sa.Column("corpo", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_claims_fonte", "claims", ["fonte"])
    op.create_table(
        "collection_runs",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("fonte", sa.Text, nullable=False),
        sa.Column("metodo", sa.Text, nullable=False),
        sa.Column("pedido", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("iniciado_em", sa.DateTime, nullable=False),
        sa.Column("terminado_em", sa.DateTime),
        sa.Column("dagster_run_id", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_collection_runs_dagster_run_id", "collection_runs", ["dagster_run_id"])
    op.create_index("ix_collection_runs_fonte", "collection_runs", ["fonte"])
    op.create_table(
        "entity_decisions",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("decisao", sa.Text, nullable=False),
        sa.Column("origem", sa.Text, nullable=False),
        sa.Column("destino", sa.Text, nullable=False),
        sa.Column("metodo", sa.Text, nullable=False),
        sa.Column("motivo", sa.Text, nullable=False),
        sa.Column("por", sa.Text, nullable=False),
        sa.Column("em", sa.DateTime, nullable=False),
        sa.Column("desfeita_por", sa.Text),
        sa.Column("desfeita_em", sa.DateTime),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "entity_queue",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("origem", sa.Text, nullable=False),
        sa.Column("destino", sa.Text, nullable=False),
        sa.Column("nome_origem", sa.Text, nullable=False),
        sa.Column("nome_destino", sa.Text, nullable=False),
        sa.Column("motivo", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("origem", "destino", name="uq_entity_queue_pair"),
    )
    op.create_table(
        "graph_syncs",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("release", sa.Integer, nullable=False),
        sa.Column("supressoes", sa.Integer, nullable=False),
        sa.Column("em", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "leases",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "loads",
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("iniciado_em", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_table(
        "paces",
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("next_at", sa.Double, nullable=False),
        sa.Column("penalty", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("host"),
    )
    op.create_table(
        "parameter_sets",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("corpo", sa.Text, nullable=False),
        sa.Column("aplicado_em", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "polls",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("fonte", sa.Text, nullable=False),
        sa.Column("ente", sa.Text),
        sa.Column("em", sa.DateTime, nullable=False),
        sa.Column("erro", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_polls_fonte", "polls", ["fonte", "em"])
    op.create_table(
        "publications",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("dataset", sa.Text, nullable=False),
        sa.Column("particao", sa.Text, nullable=False),
        sa.Column("parent", sa.Integer, nullable=False),
        sa.Column("passed", sa.Boolean, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("corpo", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("dataset", "particao", "parent", name="uq_publications_parent"),
    )
    op.create_index("ix_publications_latest", "publications", ["dataset", "particao", "passed", "id"])
    op.create_index("ix_publications_run_id", "publications", ["run_id"])
    op.create_table(
        "releases",
        sa.Column("numero", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("conteudo", sa.Text, nullable=False),
        sa.Column("criado_em", sa.DateTime, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("numero"),
    )
    op.create_table(
        "reports",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("uid", sa.Text, nullable=False),
        sa.Column("codigo_ibge", sa.Text, nullable=False),
        sa.Column("ano", sa.Integer),
        sa.Column("release", sa.Integer, nullable=False),
        sa.Column("achados", sa.Integer, nullable=False),
        sa.Column("conferidos", sa.Integer, nullable=False),
        sa.Column("sem_decisao", sa.Integer, nullable=False),
        sa.Column("formato", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("emitido_em", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_reports_uid", "reports", ["uid"])
    op.create_table(
        "reviews",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("regra", sa.Text, nullable=False),
        sa.Column("escopo", sa.Text, nullable=False),
        sa.Column("codigo_ibge", sa.Text),
        sa.Column("uid", sa.Text, nullable=False),
        sa.Column("estado", sa.Text, nullable=False),
        sa.Column("tipo", sa.Text, nullable=False),
        sa.Column("autor", sa.Text, nullable=False),
        sa.Column("texto", sa.Text, nullable=False),
        sa.Column("criado_em", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_reviews_codigo_ibge", "reviews", ["codigo_ibge"])
    op.create_index("ix_reviews_regra_escopo", "reviews", ["regra", "escopo"])
    op.create_table(
        "sheets",
        sa.Column("tabela", sa.Text, nullable=False),
        sa.Column("corpo", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("tabela"),
    )
    op.create_table(
        "signals",
        sa.Column("fonte", sa.Text, nullable=False),
        sa.Column("chave", sa.Text, nullable=False),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("em", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("fonte", "chave"),
    )
    op.create_table(
        "source_candidates",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("fonte", sa.Text, nullable=False),
        sa.Column("estado", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("nota", sa.Text, nullable=False),
        sa.Column("registrado_em", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "suppressions",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("urn", sa.Text, nullable=False),
        sa.Column("fonte", sa.Text, nullable=False),
        sa.Column("motivo", sa.Text, nullable=False),
        sa.Column("por", sa.Text, nullable=False),
        sa.Column("em", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("urn"),
    )
    op.create_table(
        "token_ledger",
        sa.Column("dia", sa.Date, nullable=False),
        sa.Column("modelo", sa.Text, nullable=False),
        sa.Column("tarefa", sa.Text, nullable=False),
        sa.Column("chamadas", sa.BigInteger, server_default="0", nullable=False),
        sa.Column("entrada", sa.BigInteger, server_default="0", nullable=False),
        sa.Column("saida", sa.BigInteger, server_default="0", nullable=False),
        sa.Column("entrada_reservada", sa.BigInteger, server_default="0", nullable=False),
        sa.Column("saida_reservada", sa.BigInteger, server_default="0", nullable=False),
        sa.Column("esgotado", sa.BigInteger, server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("dia", "modelo", "tarefa"),
    )
    op.create_table(
        "updates",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("dono", sa.Text, nullable=False),
        sa.Column("em", sa.DateTime, nullable=False),
        sa.Column("por", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_updates_dono", "updates", ["dono", "em"])
    op.create_table(
        "case_executions",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("message", sa.Text),
        sa.Column("retries", sa.Integer, nullable=False),
        sa.Column("extraction", sa.Text),
        sa.Column("analysis", sa.Text),
        sa.Column("phases", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("started_at", sa.DateTime),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.Column("materialized_at", sa.DateTime),
        sa.ForeignKeyConstraint(
            ["case_id"],
            ["cases.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("case_id", "version"),
    )
    op.create_index("ix_case_executions_state", "case_executions", ["state"])
    op.create_table(
        "collection_steps",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("nome", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("registros", sa.BigInteger),
        sa.Column("latencia_ms", sa.BigInteger, nullable=False),
        sa.Column("mensagem", sa.Text),
        sa.Column("registrado_em", sa.DateTime, nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["collection_runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_collection_steps_run_id", "collection_steps", ["run_id"])
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("fonte", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("nome", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("http_status", sa.Integer),
        sa.Column("hora_servidor", sa.Text),
        sa.Column("coletado_em", sa.DateTime, nullable=False),
        sa.Column("visto_em", sa.DateTime, nullable=False),
        sa.Column("contexto", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("estado", sa.Text, nullable=False),
        sa.Column("parser_versao", sa.Integer),
        sa.Column("rejeitados", sa.Integer),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["collection_runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_snapshots_fonte_estado", "snapshots", ["fonte", "estado"])
    op.create_index("ix_snapshots_run_id", "snapshots", ["run_id"])
    op.create_index("ix_snapshots_sha256", "snapshots", ["sha256"])
    op.create_index("ix_snapshots_url", "snapshots", ["url"])
    op.create_table(
        "suppression_files",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("suppression_id", sa.Integer, nullable=False),
        sa.Column("antigo", sa.Text, nullable=False),
        sa.Column("novo", sa.Text, nullable=False),
        sa.Column("linhas", sa.BigInteger, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.ForeignKeyConstraint(
            ["suppression_id"],
            ["suppressions.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "suppression_markers",
        sa.Column("uid", sa.Text, nullable=False),
        sa.Column("suppression_id", sa.Integer, nullable=False),
        sa.Column("versao", sa.Integer),
        sa.Column("primeira_release", sa.Integer),
        sa.ForeignKeyConstraint(
            ["suppression_id"],
            ["suppressions.id"],
        ),
        sa.PrimaryKeyConstraint("uid"),
    )
    op.create_table(
        "case_artifacts",
        sa.Column("execution_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.ForeignKeyConstraint(
            ["execution_id"],
            ["case_executions.id"],
        ),
        sa.PrimaryKeyConstraint("execution_id", "id"),
    )
    op.create_table(
        "case_events",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("execution_id", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["execution_id"],
            ["case_executions.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_case_events_execution_id", "case_events", ["execution_id"])
