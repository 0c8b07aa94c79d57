"""The API's tables. A special transfer is beneficiary, plan, commitment and payment document, in that order."""

import re
from collections.abc import Callable

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.sources.gestao import Resource, Row
from atlas_assets.sources.model import Kind, Record
from atlas_assets.sources.parsing import names

SPECIAL, FUND = "/especiais", "/fundoafundo"
FUND_TOWN, FUND_CNPJ, FUND_NAME = (
    "codigo_ibge_municipio_ente_recebedor_plano_acao",
    "cnpj_ente_recebedor_plano_acao",
    "nome_ente_recebedor_plano_acao",
)
RETIRED = "from the PostgREST API retired in August 2026: run `atlas collect transferegov`"
REFUSED = {
    "cnpj_beneficiario_plano_acao": RETIRED,
    "ano_programa": "a list of programmes, which Atlas does not read",
    "id_op_ob": "a list of payment orders, which Atlas does not read",
    "fields": "a description of the API's fields, which holds no records",
}


def _suffixed(suffix: str, stems: str) -> frozenset[str]:
    return frozenset(f"{stem}_{suffix}" for stem in stems.split())


def government_at(seat: str, municipal: bool) -> str | None:
    """The town or the state that a government seated there is. Brasília's and Noronha's is their state."""
    if not ibge.is_municipality(seat):
        return None
    return seat if municipal and seat not in ibge.NOT_GOVERNMENTS else seat[:2]


def fund_recipient(row: Row) -> str | None:
    """A state carries its capital's code, so the name has to say which of the two receives."""
    name = fold(str(row.get(FUND_NAME)))
    municipal = re.match(r"municipio |prefeitura |(fundo|secretaria|fundacao) municipal ", name)
    state = re.match(r"(governo do )?(estado d|distrito federal)|secretaria de estado |fundo estadual ", name)
    return government_at(str(row.get(FUND_TOWN)), bool(municipal)) if municipal or state else None


def _special_plan(record: Record) -> Record:
    year = record.data.get("ano_plano_acao")
    if not (type(year) is int and 2000 <= year <= 2100):
        raise ValueError(f"ano_plano_acao {year!r} is not a year")
    if "cnpj_beneficiario_plano_acao" in record.data or not record.data.get("id_beneficiario"):
        raise ValueError(f"it has no id_beneficiario, like a plan {RETIRED}")
    return record._replace(day=f"{year}-01-01", scope=f"beneficiario:{record.data['id_beneficiario']}")


def _fund_plan(record: Record) -> Record:
    """A mistyped first day gives the plan no year."""
    start, seat = record.data.get("data_inicio_vigencia_plano_acao") or "", record.data.get(FUND_TOWN)
    day = start[:10] if "2000" <= start < "2100" else None
    return record._replace(day=day, ente=fund_recipient(record.data), scope=seat and str(seat))


def _under(parent: str) -> Callable[[Record], Record]:
    return lambda record: record._replace(scope=f"{parent}:{record.data.get(parent)}")


def _money_table(table: str, suffix: str, parent: str, mark: str, kind: Kind) -> Resource:
    """A row has an id, a date of issue and an amount, each named with `suffix`, and belongs to a `parent` row."""
    key, issued, amount = ((f"{stem}_{suffix}",) for stem in ("id", "data_emissao", "valor"))
    return Resource(f"{SPECIAL}/{table}-especiais", kind, mark, key, issued, amount, _under(parent))


BENEFICIARIES = Resource(
    f"{SPECIAL}/beneficiarios-especiais",
    Kind(
        "beneficiario",
        "A government that can receive special transfers",
        _suffixed("beneficiario", "id uf nome cnpj") | {"id_ente"},
    ),
    mark="cnpj_beneficiario",
    key=("id_beneficiario",),
)
SPECIAL_PLANS = Resource(
    f"{SPECIAL}/planos-acao-especiais",
    Kind(
        "plano-especial",
        "The action plan of one special transfer",
        _suffixed(
            "plano_acao",
            """id codigo ano modalidade situacao data_aceite codigo_banco codigo_situacao_dado_bancario nome_banco
            descricao_situacao_dado_bancario numero_agencia dv_agencia numero_conta dv_conta nome_parlamentar_emenda
            ano_emenda_parlamentar codigo_parlamentar_emenda sequencial_emenda_parlamentar numero_emenda_parlamentar
            codigo_emenda_parlamentar_formatado categoria_despesa codigo_descricao_areas_politicas_publicas
            descricao_programacao_orcamentaria motivo_impedimento valor_custeio valor_investimento""",
        )
        | names("email_camara id_agencia_conta id_beneficiario id_objeto nome_objeto detalhamento_objeto id_programa"),
    ),
    mark="ano_plano_acao",
    key=("id_plano_acao",),
    dates=("data_aceite_plano_acao",),
    amounts=("valor_custeio_plano_acao", "valor_investimento_plano_acao"),
    place=_special_plan,
)
EXECUTORS = Resource(
    f"{SPECIAL}/executores-especiais",
    Kind(
        "executor",
        "A body that carries out a special transfer's plan",
        _suffixed(
            "executor",
            """id cnpj nome objeto vl_custeio vl_investimento ind_recursos_gerenciados_conta_especifica codigo_banco
            nome_banco numero_agencia numero_dv_agencia nome_agencia numero_conta numero_dv_conta
            codigo_situacao_dado_bancario descricao_situacao_dado_bancario""",
        )
        | {"id_plano_acao"},
    ),
    mark="cnpj_executor",
    key=("id_executor",),
    place=_under("id_plano_acao"),
)
COMMITMENTS = _money_table(
    "empenhos",
    "empenho",
    parent="id_plano_acao",
    mark="id_minuta_empenho",
    kind=Kind(
        "empenho",
        "One budget commitment of a special transfer, or a draft of one",
        _suffixed(
            "empenho",
            """id id_minuta numero situacao descricao_situacao tipo_documento descricao_tipo_documento ug_responsavel
            status_processamento ug_emitente descricao_ug_emitente fonte_recurso plano_interno ptres subitem valor
            grupo_natureza_despesa natureza_despesa categoria_despesa modalidade_despesa numero_ro data_emissao
            prioridade_desbloqueio""",
        )
        | {"id_plano_acao"},
    ),
)
DOCUMENTS = _money_table(
    "documentos-habeis",
    "dh",
    parent="id_empenho",
    mark="valor_dh",
    kind=Kind(
        "documento-habil",
        "One payment document of a special transfer, or a draft of one",
        _suffixed(
            "dh",
            """id situacao descricao_situacao tipo_documento ug_emitente descricao_ug_emitente data_vencimento valor
            data_emissao ug_pagadora descricao_ug_pagadora variacao_patrimonial_diminuta valor_rateio
            passivo_transferencia_constitucional_legal""",
        )
        | _suffixed(
            "centro_custo_dh",
            """descricao codigo_siorg mes_referencia ano_referencia mes_ano_referencia ug_beneficiada valor_custo
            descricao_ug_beneficiada""",
        )
        | names("id_minuta_documento_habil numero_documento_habil id_empenho"),
    ),
)
FUND_PLANS = Resource(
    f"{FUND}/planos-acao",
    Kind(
        "plano-fundo-a-fundo",
        "The action plan of one fundo a fundo transfer",
        _suffixed("plano_acao", "id codigo data_inicio_vigencia data_fim_vigencia diagnostico objetivos situacao")
        | _suffixed(
            "plano_acao",
            """valor_repasse_emenda valor_repasse_especifico valor_repasse_voluntario valor_total_repasse valor_outros
            valor_recursos_proprios valor_rendimentos_aplicacao valor_total valor_total_investimento valor_total_custeio
            valor_saldo_disponivel tipo_unidade_recebedora descricao_tipo_unidade_ente tipo_unidade_recebedora_vinculada
            descricao_tipo_unidade_recebedora_vinculada""",
        )
        | _suffixed("orgao_repassador_plano_acao", "id sigla cnpj nome")
        | _suffixed("ente_repassador_plano_acao", "id cnpj nome uf nome_municipio codigo_ibge_municipio")
        | _suffixed("ente_recebedor_plano_acao", "id cnpj nome uf nome_municipio codigo_ibge_municipio")
        | _suffixed("fundo_repassador_plano_acao", "id cnpj nome uf municipio codigo_ibge")
        | _suffixed("fundo_vinculado_plano_acao", "id cnpj nome uf municipio codigo_ibge")
        | {"id_programa"},
    ),
    mark=FUND_CNPJ,
    key=("id_plano_acao",),
    dates=("data_inicio_vigencia_plano_acao", "data_fim_vigencia_plano_acao"),
    amounts=("valor_total_repasse_plano_acao", "valor_total_plano_acao", "valor_repasse_voluntario_plano_acao"),
    place=_fund_plan,
)
SPECIAL_RESOURCES = (BENEFICIARIES, SPECIAL_PLANS, EXECUTORS, COMMITMENTS, DOCUMENTS)
RESOURCES = (FUND_PLANS, *SPECIAL_RESOURCES)
