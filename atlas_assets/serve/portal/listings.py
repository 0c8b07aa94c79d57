"""Which columns of a table a page shows. A table with no entry here shows its first ones."""

from collections.abc import Mapping
from typing import NamedTuple

from atlas_assets.metadata.model import Column, Table

_DEFAULT_COLUMNS = 7


class Listing(NamedTuple):
    """`source` is the one whose coverage says whether an empty list means none."""

    title: str
    labels: Mapping[str, str]
    order: str = ""
    source: str = ""

    def columns(self, table: Table) -> list[tuple[Column, str]]:
        declared = {column.name: column for column in table.columns}
        return [(declared[name], label) for name, label in self.labels.items()]


LISTINGS = {
    "atlas_contratos": Listing(
        "Contratos",
        {"objeto": "Objeto", "fornecedor_nome": "Fornecedor", "data_assinatura": "Assinatura",
         "valor_global": "Valor global"},
        "-data_assinatura", "pncp",
    ),
    "atlas_obras": Listing(
        "Obras",
        {"nome": "Obra", "situacao": "Situação", "data_fim_prevista": "Fim previsto",
         "valor_previsto": "Valor previsto"},
        "-data_fim_prevista", "obrasgov",
    ),
    "atlas_transferencias": Listing(
        "Transferências da União",
        {"objeto": "Objeto", "concedente": "Concedente", "ano": "Ano", "valor_repasse": "Repasse previsto",
         "valor_liberado": "Liberado"},
        "-ano", "transferegov",
    ),
    "atlas_contratacoes": Listing(
        "Contratações",
        {"objeto": "Objeto", "modalidade_nome": "Modalidade", "data_publicacao": "Publicação",
         "valor_total_estimado": "Estimado", "valor_total_homologado": "Homologado"},
        "-data_publicacao",
    ),
    "atlas_licitacoes": Listing(
        "Licitações",
        {"objeto": "Objeto", "modalidade_nome": "Modalidade", "data_abertura": "Abertura",
         "valor_homologado": "Homologado"},
        "-data_abertura",
    ),
    "atlas_contratos_rs": Listing(
        "Contratos no TCE-RS",
        {"objeto": "Objeto", "fornecedor_nome": "Fornecedor", "data_assinatura": "Assinatura",
         "valor_global": "Valor global"},
        "-data_assinatura",
    ),
    "atlas_aditivos": Listing(
        "Termos aditivos",
        {"objeto": "Objeto", "numero_controle_pncp": "Contrato", "data_assinatura": "Assinatura",
         "valor_acrescido": "Acréscimo"},
        "-data_assinatura",
    ),
    "atlas_despesas": Listing(
        "Despesas",
        {"elemento": "Elemento", "fornecedor_nome": "Credor", "evento": "Fase", "data": "Data", "valor": "Valor"},
        "-data",
    ),
    "atlas_sancoes": Listing(
        "Sanções",
        {"categoria": "Sanção", "nome": "Sancionado", "cadastro": "Cadastro", "data_inicio": "Início",
         "data_fim": "Fim"},
        "-data_inicio",
    ),
    "atlas_comparison_runs": Listing(
        "Comparações", {"motivo": "Resultado", "regra": "Regra", "ano": "Ano", "estado": "Estado"}, "-ano"
    ),
}  # fmt: skip


def listing_of(table: Table) -> Listing:
    plain = [c.name for c in table.columns if not (c.digest or c.type.endswith("]") or c.name == "urn")]
    return LISTINGS.get(table.name) or Listing(table.name, {name: name for name in plain[:_DEFAULT_COLUMNS]})
