"""The replies of the three public routes, as OpenAPI describes them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from atlas_assets.rules.model import State


class Carimbo(BaseModel):
    release: int = Field(description="A release lida")
    ficticio: bool = Field(description="Verdadeiro na demonstração, cujos dados são inventados")


class Versao(BaseModel):
    evidence_uid: str
    versao: int
    content_hash: str = Field(description="SHA-256 de `payload_canonico` em UTF-8")
    coletado_em: str
    causa: Literal["fonte", "reprocessamento"]
    atual: bool
    ausente_desde: str | None = Field(description="Desde quando a fonte deixou de listar o registro")


class Evidencia(Carimbo, Versao):
    urn: str
    fonte: str
    tipo: str
    fonte_url: str
    snapshot_sha256: str = Field(description="SHA-256 dos bytes que a fonte serviu")
    payload_canonico: str = Field(description="O texto exato, em JSON RFC 8785")
    payload: dict[str, Any]
    uid_atual: str
    versoes: list[Versao]


class Entrada(BaseModel):
    evidence_uid: str
    urn: str
    content_hash: str


class Conjunto(BaseModel):
    tabela: str
    filtro: dict[str, Any]
    registros: int
    release: int | None = Field(description="A release de onde vêm os membros")
    membros: list[Entrada] | None
    proximo: str | None = Field(description="O `cursor` da página seguinte")


class Resultado(BaseModel):
    uid: str
    regra: str
    ano: int
    periodo: int | None
    estado: State
    motivo: str
    valor: float | None
    escopo: dict[str, Any]
    comando: str | None = Field(description="O que coletaria a evidência que falta")
    desatualizada: bool = Field(description="As entradas mudaram, e o novo cálculo ainda não foi publicado")


class Comparacao(Carimbo, Resultado):
    atual: bool
    manifesto: dict[str, Any]
    manifesto_canonico: str = Field(description="O texto exato, em JSON RFC 8785")
    manifesto_hash: str = Field(description="SHA-256 de `manifesto_canonico` em UTF-8")
    entradas: list[Entrada]
    conjuntos: list[Conjunto]
    revisoes: list[dict[str, Any]] = Field(description="Revisões e respostas; `uid` é a versão que o autor viu")


class Cobertura(BaseModel):
    fonte: str
    estado: Literal["completa", "parcial", "nao_coletada"] = Field(description="Vale para os `periodos` listados")
    periodos: list[dict[str, Any]]
    comando: str | None


class Regra(BaseModel):
    regra: str
    titulo: str
    uid: str | None = Field(description="A comparação de onde vem `estado`; nulo quando não há nenhuma")
    estado: State = Field(description="O mais grave entre os resultados mais recentes")
    motivo: str
    comando: str | None
    contagem: dict[str, int] = Field(description="As comparações de todos os anos, por estado")


class Ente(Carimbo):
    codigo_ibge: str
    nome: str | None
    uf: str | None
    tipo: Literal["municipio", "estado", "uniao"]
    cobertura: list[Cobertura]
    fontes: list[dict[str, Any]] = Field(description="A situação de cada fonte como um todo, ao vivo")
    indicadores: list[dict[str, Any]] = Field(description="Linhas de atlas_observations")
    regras: list[Regra]
    comparacoes: list[Resultado] = Field(description="As mais recentes e as mais graves de cada regra")
    contratos: list[dict[str, Any]] = Field(description="Os contratos de despesa coletados, por ano")
    registros: dict[str, int] = Field(description="Quantas linhas cada tabela tem deste ente")
