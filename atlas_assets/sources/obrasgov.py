"""ObrasGov.br, the register of federal investment projects. A project has no municipality: its geometries do."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.files.document import Document
from atlas_assets.files.output import JSON
from atlas_assets.metadata.model import Grain
from atlas_assets.sources.gestao import LOAD, Resource, check_amount, ids_of, last_load, parse_rows, walking
from atlas_assets.sources.model import Kind, Parsed, Record, Signal, Source
from atlas_assets.sources.parsing import names

ID = "id_projeto_investimento"
_STATUSES = frozenset(["Cadastrada", "Em execução", "Concluída", "Paralisada", "Cancelada", "Inacabada"])
_REFUSED = {
    "idUnico": "in the layout of the API retired in August 2026 (`idUnico`): run `atlas collect obrasgov`",
    "id_contrato": "a /contrato reply, which Atlas does not read",
    "id_historico_situacao_investimento": "a status history reply, which Atlas does not read",
}


def _sort_lists(row: dict[str, Any]) -> None:
    """The same items come in a different order on each reading."""
    for value in row.values():
        if isinstance(value, list):
            value.sort(key=lambda item: JSON.encode(sorted(item.items()) if isinstance(item, dict) else item))


def _project(record: Record) -> Record:
    row = record.data
    for name in ("investimentos_previstos", "tomadores", "executores"):
        items = row.get(name) or []
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            raise ValueError(f"{name} is not a list of objects")
    for item in row.get("investimentos_previstos") or ():
        check_amount(item, "vl_investimento_previsto")
    day = (row.get("dt_cadastro") or f"{row.get('ano_cadastro')}-01-01")[:10]
    if not (len(day) == 10 and "1990" <= day < "2100" and day[:4].isdecimal()):
        raise ValueError("it has no usable dt_cadastro or ano_cadastro")
    _sort_lists(row)
    state = ibge.STATE_CODES.get(uf := str(row.get("uf_principal")))
    return record._replace(day=day, ente=state and state + EVERYTHING, scope=state and uf)


def _geometry(record: Record) -> Record:
    if (code := record.data.get("cod_ibge")) is None:
        return record
    if not ibge.is_municipality(str(code)):
        raise ValueError(f"cod_ibge {code!r} is not a municipality's code")
    return record._replace(ente=str(code), scope=str(code))


def _execution(record: Record) -> Record:
    _sort_lists(record.data)
    return record._replace(updated=record.data.get("dt_atualizacao_execucao"))


def _commitment(record: Record) -> Record:
    """A draft has no number yet."""
    if not (record.data.get("nr_empenho") or record.data.get("id_minuta")):
        raise ValueError("it has neither nr_empenho nor id_minuta")
    return record if record.data.get("nr_empenho") else record._replace(key=f"{record.key}{record.data['id_minuta']}")


PROJECTS = Resource(
    "/projeto-investimento",
    Kind(
        "projeto",
        "One investment project",
        names(
            f"""{ID} projeto_estruturante desc_nome nr_cep desc_endereco desc_projeto desc_funcao_social
            desc_meta_global dt_inicial_prevista dt_final_prevista dt_cadastro ano_cadastro natureza_intervencao
            id_natureza_intervencao especie_intervencao id_especie_intervencao situacao uf_principal organizacao_resp
            cnpj_organizacao_resp populacao_beneficiada desc_populacao_beneficiada qtd_empregos_gerados ind_bim
            dt_inicial_efetiva dt_final_efetiva obs_pertinentes_intervencao sistema_resp possui_estudo_viabilidade
            repassadores tomadores executores investimentos_previstos ppas eixos_tipos fotos pins areas_restricao"""
        ),
        codes={("situacao",): _STATUSES},
    ),
    mark="uf_principal",
    key=(ID,),
    dates=("dt_cadastro", "dt_inicial_prevista", "dt_final_prevista", "dt_final_efetiva"),
    place=_project,
)
GEOMETRIES = Resource(
    "/geometria",
    Kind("geometria", "Where a project lies", names(f"{ID} id_geometria sg_uf no_municipio cod_ibge origem_geometria")),
    mark="id_geometria",
    key=(ID, "id_geometria", "cod_ibge"),
    place=_geometry,
    repeats=True,
)
EXECUTIONS = Resource(
    "/execucao-fisica",
    Kind(
        "execucao-fisica",
        "One report of a project's physical progress",
        names(
            f"""{ID} id_execucao_fisica percentual_execucao_fisica dt_inicial_execucao dt_final_execucao motivos
            tipo_instrumento tipo_forma_execucao dt_criacao_instrumento dt_cadastro_execucao dt_atualizacao_execucao
            indicativos"""
        ),
    ),
    mark="id_execucao_fisica",
    key=(ID, "id_execucao_fisica"),
    dates=("dt_atualizacao_execucao", "dt_cadastro_execucao"),
    amounts=("percentual_execucao_fisica",),
    place=_execution,
    repeats=True,
)
COMMITMENTS = Resource(
    "/empenho",
    Kind(
        "empenho",
        "One budget commitment for a project",
        names(
            f"""{ID} ug_emitente programa_trabalho plano_interno fonte natureza_despesa valor_empenho id_minuta
            sistema_origem_empenho bd_origem_empenho organizacao_empenho data_emissao nome_situacao_minuta credor
            unidade_orcamentaria programa_trabalho_resumido resultado_primario acao_orcamentaria codigo_autor_emenda
            nr_empenho aliquidar liquidado pago rpinscrito rpaliquidar rpaliquidado rppago descricao_empenho"""
        ),
    ),
    mark="nr_empenho",
    key=(ID, "ug_emitente", "nr_empenho"),
    dates=("data_emissao",),
    amounts=("valor_empenho", "pago"),
    place=_commitment,
    repeats=True,
)
_DETAILS = (GEOMETRIES, EXECUTIONS, COMMITMENTS)
RESOURCES = (*_DETAILS, PROJECTS)


def parse(document: Document) -> Iterator[Parsed]:
    return parse_rows(document, RESOURCES, _REFUSED)


def _read_town(code: str, step: Step) -> None:
    """Each project's geometries are read too, to learn whether it also lies elsewhere."""
    with walking(step, code) as walk:
        projects = ids_of(walk.read(GEOMETRIES, cod_ibge=code), ID)
        for resource in _DETAILS:
            walk.read_for(resource, ID, projects)
        if missing := projects - ids_of(walk.read_for(PROJECTS, ID, projects), ID):
            step.shortfall = f"{len(missing)} projeto(s) com geometria no município não foram servidos"


def _read_state(uf: str, step: Step) -> None:
    with walking(step, uf) as walk:
        own = ids_of(walk.read(PROJECTS, uf_principal=uf), ID)
        crossing = ids_of(walk.read(GEOMETRIES, sg_uf=uf), ID) - own
        walk.read_for(PROJECTS, ID, crossing)
        for resource in _DETAILS:
            walk.read_for(resource, ID, own | crossing)


def _read_table(resource: Resource, step: Step) -> None:
    with walking(step, "geral") as walk:
        walk.read(resource)


def collect(collection: Collection) -> None:
    """The register has no history, so the period asked for changes nothing."""
    request = collection.request
    for code in request.municipios:
        covers = [Cover(r.kind.name, code, code if r is GEOMETRIES else None) for r in RESOURCES]
        collection.step(code, partial(_read_town, code), *covers)
    for uf in request.ufs:
        state = ibge.STATE_CODES[uf] + EVERYTHING
        covers = [Cover(r.kind.name, state, uf if r is PROJECTS else None) for r in RESOURCES]
        collection.step(uf, partial(_read_state, uf), *covers)
    for resource in RESOURCES if request.national else ():
        cover = Cover(resource.kind.name, EVERYTHING, EVERYTHING)
        collection.step(resource.kind.name, partial(_read_table, resource), cover)


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    yield Signal("carga", last_load(client), watch)


OBRASGOV = Source(
    slug="obrasgov",
    name="ObrasGov.br: projetos de investimento",
    publisher="Ministério da Gestão e da Inovação em Serviços Públicos",
    homepage="https://api-publica.obrasgov.gestao.gov.br/obras/docs",
    base_url="https://api-publica.obrasgov.gestao.gov.br/obras",
    kinds=(*(resource.kind for resource in RESOURCES), LOAD),
    parse=parse,
    collect=collect,
    poll=poll,
    windows="day",
    grain=Grain.NONE,
    first_day=date(2026, 9, 1),
    stale_after=timedelta(days=10),
    poll_every=timedelta(days=1),
    personal_data=True,  # a commitment's creditor can be a person
)
