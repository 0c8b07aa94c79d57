"""The graph's tables."""

from atlas_assets.domain.columns import day, money, text
from atlas_assets.entities.ids import TYPES
from atlas_assets.metadata.model import Column, Table, evidence_uid

KINDS = ("co_mention", "subordinate_to", "is_agency", "contracted", "sanctioned", "transferred")
MODEL_DERIVED = Column("por_modelo", "BOOLEAN", "Verdadeiro se depende da resposta de um modelo de linguagem", True)
_TYPE = Column("tipo", "VARCHAR", "Tipo de entidade; um ente é o LOC do seu território", True, values=TYPES)


def _id(name: str, description: str, sensitive: bool = False) -> Column:
    return Column(name, "VARCHAR", description, True, ".{2,64}", level="entidade", sensitive=sensitive)


_ID = _id("entity_id", "Entidade, como em `atlas_entities`")
_IN_ARTICLE = (
    evidence_uid("Notícia"),
    text("mes", "Mês em que a notícia está guardada"),
    day("data", "Dia da publicação"),
    Column("inicios", "INTEGER[]", "Início de cada menção em `atlas_noticias.texto`, em caracteres, desde 0", True),
    Column("fins", "INTEGER[]", "Fim de cada uma, exclusive", True),
    MODEL_DERIVED,
)

ENTITIES = Table(
    "atlas_entities",
    "Um ente, órgão, empresa, lugar, norma, programa, evento ou figura pública",
    (
        _id(
            "entity_id",
            "`ibge:`, `siorg:`, `cnpj:` ou `norma:` e um código; senão um QID do Wikidata; senão um id interno",
        ),
        _TYPE,
        Column("nome", "VARCHAR", "Nome preferido", True, sensitive=True),
        text("wikidata_id", "Item no Wikidata, se foi ligado a um"),
        text("agencia", "Chave entre os sites de notícias do gov.br, em um nó `agencia:`"),
        Column("individual", "BOOLEAN", "Empresário individual com o nome do dono: fica fora da busca por nome", True),
        MODEL_DERIVED,
        evidence_uid("Um registro que a nomeia"),
    ),
    key=("entity_id",),
    levels=("entidade",),
)
ALIASES = Table(
    "atlas_entity_aliases",
    "Um nome pelo qual uma fonte menciona uma entidade",
    (
        _ID,
        Column("nome", "VARCHAR", "Nome", True, sensitive=True),
        text("documento", "CNPJ completo que o acompanha"),
        text("papel", "Onde é usado, como `ente`, `comprador`, `fornecedor` ou `noticia`", required=True),
        _TYPE,
        text("ente_codigo", "Ente a que pertence um comprador ou recebedor"),
        Column("artigos", "INTEGER", "Quantas notícias o usam, se o nome vem delas"),
        MODEL_DERIVED,
        evidence_uid("Um registro que usa o nome"),
    ),
    key=("entity_id", "nome", "documento", "papel"),
    levels=("entidade",),
)
EDGES = Table(
    "atlas_entity_edges",
    "Uma relação entre duas entidades; a de contratos, em um mês",
    (
        Column("src", "VARCHAR", "Origem da relação", True, level="relacao"),
        text("dst", "Destino da relação", required=True),
        Column("kind", "VARCHAR", "O que as relaciona", True, values=KINDS),
        text("mes", "Mês em que os contratos foram publicados"),
        Column("weight", "INTEGER", "Quantos registros ou notícias a mostram; 0 na hierarquia", True),
        money("valor", "Total dos contratos, multas ou transferências; nulo se nenhum traz valor"),
        day("first_seen", "Data mais antiga dos registros"),
        day("last_seen", "Data mais recente dos registros"),
        MODEL_DERIVED,
        Column(
            "evidence_uids", "VARCHAR[]", "Esses registros; em `co_mention`, a notícia mais recente", True, digest=True
        ),
    ),
    key=("src", "dst", "kind", "mes"),
    levels=("relacao",),
)
_REDIRECT = (_id("id", "Id substituído"), _ID, text("motivo", "Por que são uma só entidade", required=True))
IDENTIFIERS = Table(
    "atlas_entity_identifiers",
    "Um identificador oficial da mesma entidade que outro, como o CNPJ de um município",
    _REDIRECT,
    key=("id",),
    levels=("entidade",),
)
REDIRECTS = Table(
    "atlas_entity_redirects",
    "Um id, de qualquer tipo, que leva ao de outra entidade",
    _REDIRECT,
    key=("id",),
    levels=("entidade",),
)
GAZETTEER = Table(
    "atlas_entity_gazetteer",
    "Um nome de cadastro que é procurado nas notícias",
    (
        _id("id", "O que o nome designa"),
        _TYPE,
        text("nome", "Nome", required=True),
        text("sigla", "Sigla"),
    ),
    key=("id", "nome", "sigla"),
    levels=("entidade",),
)
SPANS = Table(
    "atlas_mention_spans",
    "Os trechos em que uma notícia usa um nome, leve ele a uma entidade ou não",
    (
        _id("id", "O que é, só pelo texto, antes de qualquer fusão", sensitive=True),
        _TYPE,
        Column("nome", "VARCHAR", "Nome, como a notícia primeiro o escreve por extenso", True, sensitive=True),
        text("sigla", "Sigla que a notícia lhe dá"),
        *_IN_ARTICLE,
    ),
    key=("evidence_uid", "id"),
    levels=("entidade",),
)
MENTIONS = Table(
    "atlas_mentions",
    "Os trechos em que uma notícia menciona uma entidade",
    (_ID, *_IN_ARTICLE),
    key=("evidence_uid", "entity_id"),
    levels=("entidade",),
)
