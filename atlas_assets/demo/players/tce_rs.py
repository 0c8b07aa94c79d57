"""TCE-RS: the two southern towns' tenders, beside a state body and a consortium that sit in the first."""

import re
from datetime import date

from atlas_assets.demo.downloads import table, with_etag, zipped
from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, TOWNS, YEAR, Company, Town, World, fictional_cnpj
from atlas_assets.sources.tce_rs.records import TENDER_KEY

Row = dict[str, str]
HALL, COUNCIL, SECOND_HALL, STATE_BODY, CONSORTIUM = "99100", "99101", "99200", "99001", "99900"


def body(code: str, name: str, seat: Town, sphere: str = "MUNICIPAL", sector: str = "EXECUTIVO") -> Row:
    return {
        "CD_ORGAO": code, "NOME_ORGAO": name, "ESFERA": sphere, "SETOR_GOVERNAMENTAL": sector,
        "CNPJ": seat.cnpj if name.startswith("PM ") else fictional_cnpj(f"DEM{code}"),
        "NOME_MUNICIPIO": seat.name.upper(), "CD_MUNICIPIO_IBGE": seat.code,
    }  # fmt: skip


def tender(
    body: str, number: int, modality: str = "PCE", awarded: date | None = date(YEAR, 4, 14), **cells: str
) -> Row:
    return {
        "CD_ORGAO": body, "NR_LICITACAO": str(number), "ANO_LICITACAO": str(YEAR), "CD_TIPO_MODALIDADE": modality,
        "CD_TIPO_FASE_ATUAL": "ADH" if awarded else "PUB", "DS_OBJETO": f"Aquisição fictícia; lote {number}, único",
        "VL_LICITACAO": f"{number * 21_000}.50", "DT_ABERTURA": f"{YEAR}-04-01", "DT_HOMOLOGACAO": str(awarded or ""),
        "VL_HOMOLOGADO": f"{number * 20_000}.00" if awarded else "", **cells,
    }  # fmt: skip


def _party(who: Company) -> Row:
    return {"TP_DOCUMENTO": "J" if len(who.cnpj) == 14 else "F", "NR_DOCUMENTO": who.cnpj}


def bidder(of: Row, who: Company) -> Row:
    """Every bidder has the same representative, under the repeated headers."""
    return {
        **{name: of[name] for name in TENDER_KEY}, **_party(who), "TP_DOCUMENTO#2": "F", "NR_DOCUMENTO#2": PERSON_CPF,
        "TP_CONDICAO": "", "TP_RESULTADO_HABILITACAO": "",
    }  # fmt: skip


def contract(of: Row, who: Company, signed: date) -> Row:
    return {
        **{name: of[name] for name in (*TENDER_KEY, "DS_OBJETO")}, "NR_CONTRATO": of["NR_LICITACAO"],
        "ANO_CONTRATO": str(signed.year), "TP_INSTRUMENTO": "C", **_party(who), "VL_CONTRATO": of["VL_LICITACAO"],
        "DT_ASSINATURA": str(signed), "DT_INICIO_VIGENCIA": str(signed), "DT_FINAL_VIGENCIA": f"{signed.year}-12-31",
    }  # fmt: skip


def files(world: World) -> dict[str, list[Row]]:
    """Each file's rows. The first town hall has a tender with one bidder, and hires a company declared unfit."""
    first, second = TOWNS[:2]
    bids = [
        (tender(HALL, 1), COMPANIES[5:8]),
        (tender(HALL, 2), COMPANIES[13:]),
        (tender(HALL, 3), (COMPANIES[0], COMPANIES[7])),
        (tender(HALL, 4, "PRI"), ()),
        (tender(COUNCIL, 1), COMPANIES[8:10]),
        (tender(SECOND_HALL, 1), COMPANIES[6:9]),
        (tender(STATE_BODY, 1), COMPANIES[10:11]),
        (tender(CONSORTIUM, 1), COMPANIES[11:13]),
    ]
    return {
        "orgaos": [
            body(HALL, f"PM DE {first.name.upper()}", first),
            body(COUNCIL, f"CM DE {first.name.upper()}", first, sector="LEGISLATIVO"),
            body(SECOND_HALL, f"PM DE {second.name.upper()}", second),
            body(STATE_BODY, "FUNDAÇÃO ESTADUAL FICTÍCIA", first, "ESTADUAL", "FUNDAÇÃO"),
            body(CONSORTIUM, "CONSÓRCIO FICTÍCIO", first, sector="CONSÓRCIO ADMINISTRATIVO"),
        ],
        "licitacao": [one for one, _ in bids],
        "licitante": [bidder(one, who) for one, bidders in bids for who in bidders],
        "contrato": [contract(one, bidders[0], date(YEAR, 4, 22)) for one, bidders in bids if bidders],
        "pessoas": [
            {"CD_ORGAO": one["CD_ORGAO"], **_party(who), "NM_PESSOA": who.name}
            for one, bidders in bids
            for who in bidders
        ],
    }


def answer(world: World, call: Call) -> Answer:
    rows = world.part(files)
    if call.path == "/dados/auxiliar/orgaos_auditados_rs.csv":
        return with_etag(Answer(table(rows["orgaos"]).encode("utf-8-sig"), content_type="text/csv"))
    if not (asked := re.fullmatch(r"/dados/licitacon/(licitacao|contrato)/(orgao|ano)/(\d+)\.csv\.zip", call.path)):
        return NOT_FOUND
    column = "CD_ORGAO" if asked[2] == "orgao" else "ANO_LICITACAO"
    members = ("pessoas", asked[1], *(["licitante"] if asked[1] == "licitacao" else []))
    chosen = {name: [row for row in rows[name] if row.get(column, asked[3]) == asked[3]] for name in members}
    if not chosen[asked[1]]:
        return NOT_FOUND
    tables = {f"{name}.csv": table(chosen[name], rows[name][0]).encode("utf-8-sig") for name in members}
    return with_etag(zipped({"comissao.csv": b"CD_ORGAO,NR_COMISSAO\n", **tables}))


PLAYER = Player("tce-rs", answer)
