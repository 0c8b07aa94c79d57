"""The graph's tables."""

from atlas_assets.domain.columns import day, money, text
from atlas_assets.entities.ids import TYPES
from atlas_assets.metadata.model import Column, Table, evidence_uid

KINDS = ("co_mention", "subordinate_to", "is_agency", "contracted", "sanctioned", "transferred")
MODEL_DERIVED = Column("por_modelo", "BOOLEAN", "True when it rests on a language model's reply", True)
_TYPE = Column("tipo", "VARCHAR", "The kind of entity; a government is the LOC of its territory", True, values=TYPES)


def _id(name: str, description: str, sensitive: bool = False) -> Column:
    return Column(name, "VARCHAR", description, True, ".{2,64}", level="entidade", sensitive=sensitive)


_ID = _id("entity_id", "The entity, as in `atlas_entities`")
_IN_ARTICLE = (
    evidence_uid("The article"),
    text("mes", "The month under which the article is stored"),
    day("data", "The day of its publication"),
    Column("inicios", "INTEGER[]", "Where each mention starts in `atlas_noticias.texto`, in characters from 0", True),
    Column("fins", "INTEGER[]", "Where each one ends, exclusive", True),
    MODEL_DERIVED,
)

ENTITIES = Table(
    "atlas_entities",
    "One government, body, company, place, law, programme, event or public figure",
    (
        _id("entity_id", "`ibge:`, `siorg:`, `cnpj:` or `norma:` and a code; else a Wikidata QID; else an internal id"),
        _TYPE,
        Column("nome", "VARCHAR", "Its preferred name", True, sensitive=True),
        text("wikidata_id", "Its Wikidata item, where one was linked"),
        text("agencia", "Its key among the gov.br news sites, for an `agencia:` node"),
        Column("individual", "BOOLEAN", "A sole trader named after its owner: never offer it in a name search", True),
        MODEL_DERIVED,
        evidence_uid("A record that names it"),
    ),
    key=("entity_id",),
    levels=("entidade",),
)
ALIASES = Table(
    "atlas_entity_aliases",
    "One name under which a source mentions an entity",
    (
        _ID,
        Column("nome", "VARCHAR", "The name", True, sensitive=True),
        text("documento", "The full CNPJ beside it"),
        text("papel", "Where it is used, such as `ente`, `comprador`, `fornecedor` or `noticia`", required=True),
        _TYPE,
        text("ente_codigo", "The government that a buyer or a recipient belongs to"),
        Column("artigos", "INTEGER", "How many articles use it, for a name from the news"),
        MODEL_DERIVED,
        evidence_uid("A record that uses the name"),
    ),
    key=("entity_id", "nome", "documento", "papel"),
    levels=("entidade",),
)
EDGES = Table(
    "atlas_entity_edges",
    "One relation between two entities; for contracts, as seen in one month",
    (
        Column("src", "VARCHAR", "Where the relation starts", True, level="relacao"),
        text("dst", "Where it ends", required=True),
        Column("kind", "VARCHAR", "What relates them", True, values=KINDS),
        text("mes", "The month in which the contracts were published"),
        Column("weight", "INTEGER", "How many records or articles show it; 0 for the hierarchy", True),
        money("valor", "The total of the contracts, fines or transfers; null when none states one"),
        day("first_seen", "The earliest of the records' dates"),
        day("last_seen", "The latest of their dates"),
        MODEL_DERIVED,
        Column("evidence_uids", "VARCHAR[]", "Those records; for `co_mention`, the newest article", True, digest=True),
    ),
    key=("src", "dst", "kind", "mes"),
    levels=("relacao",),
)
_REDIRECT = (_id("id", "The id that was given up"), _ID, text("motivo", "Why they are one entity", required=True))
IDENTIFIERS = Table(
    "atlas_entity_identifiers",
    "One official identifier that names the same entity as another, such as a town's own CNPJ",
    _REDIRECT,
    key=("id",),
    levels=("entidade",),
)
REDIRECTS = Table(
    "atlas_entity_redirects",
    "One id of any kind that leads to another entity's",
    _REDIRECT,
    key=("id",),
    levels=("entidade",),
)
GAZETTEER = Table(
    "atlas_entity_gazetteer",
    "One name from a register that is looked for in the news",
    (
        _id("id", "What the name stands for"),
        _TYPE,
        text("nome", "The name", required=True),
        text("sigla", "Its acronym"),
    ),
    key=("id", "nome", "sigla"),
    levels=("entidade",),
)
SPANS = Table(
    "atlas_mention_spans",
    "The places where one article uses one name, whether or not the name leads to an entity",
    (
        _id("id", "What the text alone says that it is, before any merge", sensitive=True),
        _TYPE,
        Column("nome", "VARCHAR", "The name, as the article first writes it in full", True, sensitive=True),
        text("sigla", "The acronym that the article gives it"),
        *_IN_ARTICLE,
    ),
    key=("evidence_uid", "id"),
    levels=("entidade",),
)
MENTIONS = Table(
    "atlas_mentions",
    "The places where one article mentions one entity",
    (_ID, *_IN_ARTICLE),
    key=("evidence_uid", "entity_id"),
    levels=("entidade",),
)
