"""The tables that every source's evidence goes to."""

from atlas_assets.metadata.model import CONTENT_HASH, SHA256, URN, Column, Table, evidence_uid

SOURCE = Column("fonte", "VARCHAR", "The source's slug", required=True)
KIND = Column("tipo", "VARCHAR", "The kind of record", required=True)
SNAPSHOT = Column(
    "snapshot_sha256", "VARCHAR", "SHA-256 of the bytes that the source served", True, SHA256, digest=True
)
LOCATOR = Column("localizador", "VARCHAR", "Where the record is in those bytes: a JSON pointer or a line", True)

EVIDENCES = Table(
    "atlas_evidences",
    "One version of one official record, in canonical form",
    (
        evidence_uid("`ev_` and 32 hex digits of SHA-256 of `<urn>@<versao>@<content_hash>`"),
        URN,
        SOURCE,
        KIND,
        Column(
            "versao",
            "INTEGER",
            "1 for the first content stored here, then 2, and so on",
            True,
            level="versao",
        ),
        CONTENT_HASH,
        Column("payload_canonico", "VARCHAR", "The record as RFC 8785 JSON, with CPFs masked", True),
        SNAPSHOT,
        LOCATOR,
        Column("fonte_url", "VARCHAR", "The address requested; the source's page for an imported file", True),
        Column("metodo_coleta", "VARCHAR", "How the bytes arrived", True, values=("api", "importacao")),
        Column("coletado_em", "TIMESTAMP", "When Atlas stored the snapshot, UTC", True),
        Column("visto_em", "TIMESTAMP", "The date that the file declares, else `coletado_em`", True),
        Column("atualizado", "VARCHAR", "The record's own update time, as the source writes it"),
        Column("dia", "DATE", "The date of its own that places the record in a partition"),
        Column("ente_codigo", "VARCHAR", "The government that the record belongs to, where known"),
        Column("escopo", "VARCHAR", "The listing whose complete reading would show its removal"),
        Column("parser_versao", "INTEGER", "The version of the parser that read it", True),
        Column(
            "causa",
            "VARCHAR",
            "`fonte`: the source served new content. `reprocessamento`: Atlas read it differently",
            True,
            values=("fonte", "reprocessamento"),
        ),
    ),
    key=("urn", "versao"),
    levels=("registro", "versao"),
    shows="history",
)

COVERAGE = Table(
    "atlas_coverage",
    "What one source is known to cover for one ente and period. What has no row is `nao_coletada`",
    (
        SOURCE,
        KIND,
        Column("ente_codigo", "VARCHAR", "An IBGE code, `*` for all, or `35*` for all in a state", level="ente"),
        Column("inicio", "DATE", "First day covered; null for a register with no periods", level="periodo"),
        Column("fim", "DATE", "Last day covered"),
        Column("estado", "VARCHAR", "Whether every record is there", True, values=("completa", "parcial")),
        Column("motivo", "VARCHAR", "Why it is partial"),
        Column("observado_em", "TIMESTAMP", "When the source was in this state, UTC", True),
    ),
    key=(),
    levels=("ente", "periodo"),
)

REJECTS = Table(
    "atlas_rejects",
    "A record that could not be read, which makes its coverage partial",
    (SOURCE, SNAPSHOT, LOCATOR, Column("motivo", "VARCHAR", "What is wrong with it", True, level="registro")),
    key=("snapshot_sha256", "localizador"),
    levels=("registro",),
)
