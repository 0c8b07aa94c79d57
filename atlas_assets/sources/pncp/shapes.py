"""PNCP's records as types: what any record must satisfy, and the exact shape in which nearly all of them come."""

from datetime import date
from typing import Annotated, Any, Literal

import msgspec

from atlas_assets.sources.usual import Usual, Whole, sorted_fields

MAX_AMOUNT = 1e19
Amount = Annotated[float, msgspec.Meta(gt=-MAX_AMOUNT, lt=MAX_AMOUNT)]
Sphere = Literal["F", "E", "M", "D", "N"]
PersonType = Literal["PJ", "PF", "PE"]
Situation = Literal[1, 2, 3, 4]
Modality = Literal[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]


class Body(msgspec.Struct, rename="camel"):
    cnpj: str
    esfera_id: str | None = None


class Unit(msgspec.Struct, rename="camel"):
    codigo_ibge: str | int | None = None
    uf_sigla: str | None = None


class Published(msgspec.Struct, rename="camel", kw_only=True):
    key: str = msgspec.field(name="numeroControlePNCP")
    data_publicacao_pncp: str | int
    orgao_entidade: Body
    unidade_orgao: Unit
    data_atualizacao_global: str | None = None
    data_atualizacao: str | None = None


class Contract(Published, kw_only=True):
    data_assinatura: date | None = None
    data_vigencia_inicio: date | None = None
    data_vigencia_fim: date | None = None
    valor_global: Amount | None = None
    valor_inicial: Amount | None = None
    valor_acumulado: Amount | None = None
    receita: bool | None = None
    ni_fornecedor: str | None = None


class Purchase(Published, kw_only=True):
    modalidade_id: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
    valor_total_estimado: Amount | None = None
    valor_total_homologado: Amount | None = None


class UsualBody(Usual):
    cnpj: str
    razao_social: str | None = None
    poder_id: str | None = None
    esfera_id: Sphere | None = None


class UsualUnit(Usual):
    codigo_ibge: str | None = None
    codigo_unidade: str | None = None
    nome_unidade: str | None = None
    municipio_nome: str | None = None
    uf_sigla: str | None = None
    uf_nome: str | None = None


class _Named(Usual):
    id: Whole | None = None
    nome: str | None = None


class _Basis(Usual):
    codigo: Whole | None = None
    nome: str | None = None
    descricao: str | None = None


class UsualPublished(Usual, kw_only=True):
    key: str = msgspec.field(name="numeroControlePNCP")
    data_publicacao_pncp: str
    orgao_entidade: UsualBody
    unidade_orgao: UsualUnit
    orgao_sub_rogado: UsualBody | None = None
    unidade_sub_rogada: UsualUnit | None = None
    data_atualizacao_global: str | None = None
    data_atualizacao: str | None = None
    processo: str | None = None
    informacao_complementar: str | None = None
    usuario_nome: str | None = None
    emenda_parlamentar: bool | None = None


@sorted_fields
class UsualContract(UsualPublished, kw_only=True):
    numero_controle_pncp_compra: str | None = None
    numero_controle_pncp_ata: str | None = None
    ano_contrato: Whole | None = None
    sequencial_contrato: Whole | None = None
    numero_contrato_empenho: str | None = None
    tipo_contrato: _Named | None = None
    categoria_processo: _Named | None = None
    receita: bool | None = None
    tipo_pessoa: PersonType | None = None
    ni_fornecedor: str | None = None
    nome_razao_social_fornecedor: str | None = None
    codigo_pais_fornecedor: str | None = None
    tipo_pessoa_sub_contratada: str | None = None
    ni_fornecedor_sub_contratado: str | None = None
    nome_fornecedor_sub_contratado: str | None = None
    objeto_contrato: str | None = None
    valor_inicial: Any = None
    valor_global: Any = None
    valor_parcela: Any = None
    valor_acumulado: Any = None
    numero_parcelas: Whole | None = None
    numero_retificacao: Whole | None = None
    data_assinatura: date | None = None
    data_vigencia_inicio: date | None = None
    data_vigencia_fim: date | None = None
    identificador_cipi: str | None = None
    url_cipi: str | None = None
    fruto_adesao: bool | None = None
    tem_remanejamento: bool | None = None


@sorted_fields
class UsualPurchase(UsualPublished, kw_only=True):
    modalidade_id: Modality
    modalidade_nome: str | None = None
    ano_compra: Whole | None = None
    sequencial_compra: Whole | None = None
    numero_compra: str | None = None
    objeto_compra: str | None = None
    srp: bool | None = None
    modo_disputa_id: Whole | None = None
    modo_disputa_nome: str | None = None
    tipo_instrumento_convocatorio_codigo: Whole | None = None
    tipo_instrumento_convocatorio_nome: str | None = None
    amparo_legal: _Basis | None = None
    situacao_compra_id: Situation | None = None
    situacao_compra_nome: str | None = None
    valor_total_estimado: Any = None
    valor_total_homologado: Any = None
    data_inclusao: str | None = None
    data_abertura_proposta: str | None = None
    data_encerramento_proposta: str | None = None
    fontes_orcamentarias: Any = None
    justificativa_presencial: str | None = None
    link_sistema_origem: str | None = None
    link_processo_eletronico: str | None = None
