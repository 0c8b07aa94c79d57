"""The tables that every source's evidence goes to."""

from atlas_assets.metadata.model import CONTENT_HASH, SHA256, URN, Column, Table, evidence_uid

SOURCE = Column("fonte", "VARCHAR", "Identificador da fonte", required=True)
KIND = Column("tipo", "VARCHAR", "Tipo de registro", required=True)
SNAPSHOT = Column("snapshot_sha256", "VARCHAR", "SHA-256 dos bytes que a fonte serviu", True, SHA256, digest=True)
LOCATOR = Column("localizador", "VARCHAR", "Posição do registro nesses bytes: ponteiro JSON ou linha", True)

EVIDENCES = Table(
    "atlas_evidences",
    "Uma versão de um registro oficial, em forma canônica",
    (
        evidence_uid("`ev_` e 32 dígitos hexadecimais do SHA-256 de `<urn>@<versao>@<content_hash>`"),
        URN,
        SOURCE,
        KIND,
        Column(
            "versao",
            "INTEGER",
            "1 para o primeiro conteúdo guardado aqui, depois 2 etc.",
            True,
            level="versao",
        ),
        CONTENT_HASH,
        Column("payload_canonico", "VARCHAR", "O registro em JSON (RFC 8785), com CPFs mascarados", True),
        SNAPSHOT,
        LOCATOR,
        Column("fonte_url", "VARCHAR", "Endereço consultado; a página da fonte, se o arquivo foi importado", True),
        Column("metodo_coleta", "VARCHAR", "Como os bytes chegaram", True, values=("api", "importacao")),
        Column("coletado_em", "TIMESTAMP", "Quando o Atlas guardou os bytes, em UTC", True),
        Column("visto_em", "TIMESTAMP", "Data que o arquivo declara, senão `coletado_em`", True),
        Column("atualizado", "VARCHAR", "Atualização do registro, como a fonte a escreve"),
        Column("dia", "DATE", "Data do próprio registro que define a sua partição"),
        Column("ente_codigo", "VARCHAR", "Ente a que o registro pertence, quando conhecido"),
        Column("escopo", "VARCHAR", "Listagem cuja leitura completa mostraria a sua remoção"),
        Column("parser_versao", "INTEGER", "Versão do leitor que o interpretou", True),
        Column(
            "causa",
            "VARCHAR",
            "`fonte`: a fonte serviu outro conteúdo. `reprocessamento`: o Atlas o leu de outro modo",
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
    "O que uma fonte cobre para um ente e um período. O que não tem linha é `nao_coletada`",
    (
        SOURCE,
        KIND,
        Column("ente_codigo", "VARCHAR", "Código IBGE, `*` para todos, ou `35*` para todos de um estado", level="ente"),
        Column("inicio", "DATE", "Primeiro dia coberto; nulo em cadastro sem períodos", level="periodo"),
        Column("fim", "DATE", "Último dia coberto"),
        Column("estado", "VARCHAR", "Se todos os registros estão presentes", True, values=("completa", "parcial")),
        Column("motivo", "VARCHAR", "Por que é parcial"),
        Column("observado_em", "TIMESTAMP", "Quando a fonte estava assim, em UTC", True),
    ),
    key=(),
    levels=("ente", "periodo"),
)

REJECTS = Table(
    "atlas_rejects",
    "Um registro que não pôde ser lido, o que torna a cobertura parcial",
    (SOURCE, SNAPSHOT, LOCATOR, Column("motivo", "VARCHAR", "O que há de errado nele", True, level="registro")),
    key=("snapshot_sha256", "localizador"),
    levels=("registro",),
)
