from datetime import date, datetime

import pytest

from atlas_assets.rules.model import State
from atlas_assets.rules.sanctions.parties import Buyer
from atlas_assets.rules.sanctions.reach import Occasion, assess

OK, REV, OUT = State.OK, State.REV, State.OUT
CANOAS = Buyer("4304606", "MUNICIPIO DE CANOAS", "Canoas", "RS")
CANOAS_FUND = Buyer("4304606", "FUNDO MUNICIPAL DE SAUDE", "Canoas", "RS")
CANOAS_COUNCIL = Buyer("4304606", "CAMARA MUNICIPAL DE CANOAS", "Canoas", "RS")
PELOTAS = Buyer("4314407", "MUNICIPIO DE PELOTAS", "Pelotas", "RS")
STATE = Buyer("43", "SECRETARIA DA SAUDE", "Canoas", "RS")
UNION = Buyer("1", "COMANDO DA AERONAUTICA", "Canoas", "RS")
CONSORTIUM = Buyer(None, "CONSORCIO DA REGIAO", "Canoas", "RS")

UNFIT = ("Declaração de Inidoneidade com prazo determinado", "LEI 14133 - ART. 156, IV - DECLARAÇÃO DE INIDONEIDADE")
UNFIT_8666 = ("Declaração de Inidoneidade sem prazo determinado", "Art. 87, inciso IV, Lei 8666/1993")
IMPEDIMENT = ("Impedimento/proibição de contratar com prazo determinado", "Lei nº 14.133/2021, art. 156, III")
PREGAO = (IMPEDIMENT[0], "LEI 10520 - ART. 7º - QUEM, CONVOCADO DENTRO DO PRAZO")
SUSPENSION = ("Suspensão", "LEI 8666 - ART. 87, III - PELA INEXECUÇÃO TOTAL OU PARCIAL")
STATE_COMPANY = ("Suspensão", "LEI 13303 - ART. 83, III - SUSPENSÃO")
TCU = (UNFIT[0], "LEI 8443 - ART. 46 - VERIFICADA A OCORRÊNCIA DE FRAUDE")
IMPROBITY = (IMPEDIMENT[0], "LEI 8429 - ART. 12 - INDEPENDENTEMENTE DAS SANÇÕES PENAIS")
FINE = ("Multa", "LEI 12846 - ART. 5º, IV, C - NO TOCANTE A LICITAÇÕES")


def state(kind, buyer, day=date(2025, 6, 1), contract_end=None, listed_until=None, towns=(), **changes):
    sanction = {
        "cadastro": "CEIS", "codigo_sancao": "1", "categoria": kind[0], "fundamentacao": kind[1], "abrangencia": None,
        "data_inicio": date(2025, 1, 1), "data_fim": date(2025, 12, 31), "data_publicacao": None, "ausente_desde": None,
        "orgao_sancionador": "Prefeitura Municipal de Canoas (RS)", "orgao_esfera": "MUNICIPAL", "orgao_uf": "RS",
    }  # fmt: skip
    return assess(sanction | changes, Occasion(buyer, day, contract_end, listed_until), {"RS": towns}).state


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (UNFIT, [OUT, OUT, OUT, OUT, OUT, OUT, OUT]),
        (UNFIT_8666, [OUT, OUT, OUT, OUT, OUT, OUT, OUT]),
        (IMPEDIMENT, [OUT, OUT, OUT, OK, OK, OK, REV]),
        (PREGAO, [OUT, OUT, OUT, OK, OK, OK, REV]),
        (SUSPENSION, [OUT, REV, REV, REV, REV, REV, REV]),
        (TCU, [REV, REV, REV, REV, REV, OUT, REV]),
        (IMPROBITY, [OUT, OUT, OUT, REV, REV, REV, REV]),
        (FINE, [OK] * 7),
        (("Publicação extraordinária da decisão condenatória", None), [OK] * 7),
        (("Suspensão/Interdição das atividades com prazo determinado", "LEI 12846 - ART. 19, II"), [REV] * 7),
        ((UNFIT[0], "LEI 8666 (BA) - ART. 87, IV"), [REV] * 7),
        ((UNFIT[0], None), [REV] * 7),
        (("Suspensão", UNFIT[1]), [REV] * 7),
        ((IMPEDIMENT[0], f"{IMPEDIMENT[1]};;{SUSPENSION[1]}"), [REV] * 7),
        ((IMPEDIMENT[0], f"{IMPEDIMENT[1]};;{PREGAO[1]}"), [OUT, OUT, OUT, OK, OK, OK, REV]),
        ((UNFIT[0], f"{UNFIT[1]};;{UNFIT_8666[1]}"), [OUT] * 7),
        (("Proibição de receber incentivos, subsídios, subvenções", "LEI 12846 - ART. 19, IV"), [OK] * 7),
        ((IMPEDIMENT[0], "LEI 14133 - ART. 155, II - DAR CAUSA À INEXECUÇÃO"), [OUT, OUT, OUT, OK, OK, OK, REV]),
    ],
)
def test_each_kind_binds_whom_the_law_says(kind, expected):
    buyers = (CANOAS, CANOAS_FUND, CANOAS_COUNCIL, PELOTAS, STATE, UNION, CONSORTIUM)
    assert [state(kind, buyer) for buyer in buyers] == expected


def test_the_first_and_last_days_are_in_force():
    days = (date(2024, 12, 31), date(2025, 1, 1), date(2025, 12, 31), date(2026, 1, 1))
    assert [state(UNFIT, PELOTAS, day) for day in days] == [OK, OUT, OUT, OK]


def test_an_inidoneidade_under_lei_8666_outlasts_its_end_date_while_it_is_listed():
    """Art. 87, IV: until rehabilitation. The CGU's data dictionary calls the end date a minimum term."""
    after = date(2026, 6, 1)
    assert state(UNFIT_8666, PELOTAS, after) is REV
    assert state(UNFIT_8666, PELOTAS, after, ausente_desde=datetime(2026, 7, 1)) is REV
    assert state(UNFIT_8666, PELOTAS, after, ausente_desde=datetime(2026, 5, 1)) is OK
    assert [state(kind, CANOAS, after) for kind in (UNFIT, SUSPENSION, PREGAO, TCU)] == [OK] * 4


@pytest.mark.parametrize(
    ("kind", "facts", "expected"),
    [
        (UNFIT, {"day": date(2024, 6, 1), "contract_end": date(2025, 6, 1)}, REV),
        (UNFIT, {"data_publicacao": date(2025, 6, 2)}, REV),
        (UNFIT, {"data_fim": None}, REV),
        (UNFIT, {"data_inicio": None}, REV),
        (UNFIT, {"data_fim": date(2015, 12, 31)}, REV),
        (UNFIT_8666, {"data_fim": None}, OUT),
        (UNFIT_8666, {"data_fim": None, "listed_until": date(2025, 5, 1)}, REV),
        (UNFIT, {"ausente_desde": datetime(2025, 5, 1)}, OK),
        (UNFIT, {"ausente_desde": datetime(2025, 7, 1)}, REV),
        (UNFIT, {"ausente_desde": datetime(2026, 1, 2)}, OUT),
    ],
)
def test_doubtful_dates_go_to_a_person(kind, facts, expected):
    assert state(kind, CANOAS, **facts) is expected


@pytest.mark.parametrize(
    ("kind", "buyer", "declared", "expected"),
    [
        (IMPEDIMENT, PELOTAS, "Todas as Esferas em todos os Poderes", REV),
        (IMPEDIMENT, CANOAS, "Todas as Esferas em todos os Poderes", OUT),
        (IMPEDIMENT, PELOTAS, "Em todos os Poderes da Esfera do órgão sancionador", OK),
        (IMPEDIMENT, CANOAS_COUNCIL, "Na Esfera e no Poder do órgão sancionador", REV),
        (IMPEDIMENT, CANOAS, "No órgão sancionador", OUT),
        (STATE_COMPANY, CANOAS_COUNCIL, "Em todos os Poderes da Esfera do órgão sancionador", REV),
        (STATE_COMPANY, CANOAS_COUNCIL, "No órgão sancionador", OK),
        (UNFIT, PELOTAS, "No órgão sancionador", REV),
        (UNFIT, PELOTAS, "Sem Informação", OUT),
    ],
)
def test_a_declared_scope_that_contradicts_the_law_goes_to_a_person(kind, buyer, declared, expected):
    assert state(kind, buyer, abrangencia=declared) is expected


@pytest.mark.parametrize(
    ("name", "sphere", "uf", "expected"),
    [
        ("PREFEITURA DE CANOAS - RS", None, None, OUT),
        ("MUNICÍPIO DE CANOAS/RS", "MUNICIPAL", "RS", OUT),
        ("Câmara Municipal de Canoas", "MUNICIPAL", "RS", OUT),
        ("Fundação Municipal de Saúde de Canoas", "MUNICIPAL", "RS", OUT),
        ("Prefeitura Municipal de Canoas", "MUNICIPAL", None, REV),
        ("Prefeitura Municipal de Canoas", "MUNICIPAL", "SC", OK),
        ("Prefeitura Municipal de Canoa", "MUNICIPAL", "RS", REV),
        ("Prefeitura Municipal de Capão da Canoa", "MUNICIPAL", "RS", OK),
        ("Secretaria Municipal de Obras", "MUNICIPAL", "RS", REV),
        ("Gabinete do Ministro", "FEDERAL", None, OK),
        ("Gabinete do Ministro", None, None, REV),
        ("SECRETARIA DA EDUCACAO", None, "SP", OK),
        ("Câmara dos Deputados", "FEDERAL", "RS", OK),
        ("Câmara dos Vereadores de Canoas", "MUNICIPAL", "RS", OUT),
        ("MRS-PREFEITURA MUNICIPAL DE CANOAS", None, "RS", OUT),
        ("Secretaria Municipal de Obras de Canoas", None, "RS", OUT),
        ("Prefeitura de Canoas (RS)", "MUNICIPAL", "PI", REV),
        ("Consórcio Intermunicipal da Região de Canoas", "MUNICIPAL", "RS", REV),
        ("Fundo Municipal de Saúde", "MUNICIPAL", "RS", REV),
        ("SECRETARIA DA EDUCACAO", None, "RS", REV),
        ("Governo do Estado do Rio Grande do Sul (RS)", "ESTADUAL", "RS", OK),
    ],
)
def test_a_sanctioner_that_cannot_be_placed_goes_to_a_person(name, sphere, uf, expected):
    who = {"orgao_sancionador": name, "orgao_esfera": sphere, "orgao_uf": uf}
    assert state(IMPEDIMENT, CANOAS, towns={"canoas", "capao da canoa", "saude"}, **who) is expected


@pytest.mark.parametrize(
    ("town", "name", "expected"),
    [
        ("São Martinho", "Prefeitura de São Borja (RS)", OK),
        ("Santa Cruz do Sul", "Município de Caxias do Sul (RS)", OK),
        ("São José do Norte", "Prefeitura de S. José do Norte (RS)", REV),
        ("Sant'Ana do Livramento", "PREFEITURA MUNICIPAL DE SANTANA DO LIVRAMENTO", OUT),
    ],
)
def test_towns_are_told_apart_without_a_list_of_them(town, name, expected):
    assert state(IMPEDIMENT, Buyer("4300001", town=town, uf="RS"), orgao_sancionador=name) is expected


@pytest.mark.parametrize(("ending", "expected"), [("", REV), (" DE CANOAS", OUT)])
def test_a_name_that_many_towns_use_does_not_identify_a_body(ending, expected):
    name = f"SERVIÇO AUTÔNOMO DE ÁGUA E ESGOTO{ending}"
    assert state(SUSPENSION, Buyer(None, name, "Canoas", "RS"), orgao_sancionador=name) is expected


def test_a_state_company_binds_only_itself():
    who = {"orgao_sancionador": "Companhia Riograndense de Saneamento (CORSAN)", "orgao_esfera": "ESTADUAL"}
    itself = Buyer("43", "COMPANHIA RIOGRANDENSE DE SANEAMENTO", "Porto Alegre", "RS")
    assert [state(STATE_COMPANY, buyer, **who) for buyer in (itself, STATE, CANOAS)] == [OUT, OK, OK]


def test_a_court_that_passed_a_sentence_is_not_the_harmed_government():
    court = {"orgao_sancionador": "Tribunal de Justiça do Estado / 1º Grau / CANOAS", "orgao_esfera": "ESTADUAL"}
    assert state(IMPROBITY, STATE, **court) is REV
