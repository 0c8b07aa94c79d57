from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_assets.entities.text.extractor import Extractor
from atlas_assets.entities.text.register import Entry

EXTRACTOR = Extractor(
    [
        Entry("siorg:1", "ORG", "Ministério da Saúde", "MS"),
        Entry("siorg:2", "ORG", "Ministério da Ciência, Tecnologia e Inovação", "MCTI"),
        Entry("siorg:3", "ORG", "Agência Nacional de Águas", "ANA"),
        Entry("siorg:4", "ORG", "Fundação Universidade Federal do Rio Grande", "FURG"),
        *(
            Entry(f"ibge:{code}", "LOC", name)
            for code, name in {
                2929800: "Saúde", 4302303: "Bom Jesus", 2201903: "Bom Jesus", 3550308: "São Paulo",
                2507507: "João Pessoa", 5003702: "Dourados",
            }.items()
        ),
    ]
)  # fmt: skip
CASES = {
    "O Ministério da Saúde (MS) agiu. Segundo o MS, basta.": {"siorg:1": ["Ministério da Saúde", "MS", "MS"]},
    "Ele viajou a Dourados (MS).": {"ibge:5003702": ["Dourados"]},
    "O Ministério da Ciência, Tecnologia e Inovação e a ANA": {
        "siorg:2": ["Ministério da Ciência, Tecnologia e Inovação"],
        "siorg:3": ["ANA"],
    },
    "A Associação Naval Antiga (ANA) abriu. A ANA fechou.": {
        "org:associacao-naval-antiga": ["Associação Naval Antiga", "ANA", "ANA"]
    },
    "O Ministério da Saúde do Líbano falou.": {"org:ministerio-saude-libano": ["Ministério da Saúde do Líbano"]},
    "A Universidade Federal do Rio Grande abriu.": {"siorg:4": ["Universidade Federal do Rio Grande"]},
    "A Universidade Federal do Rio Grande do Sul abriu.": {
        "org:universidade-federal-rio-grande-sul": ["Universidade Federal do Rio Grande do Sul"]
    },
    "Para quem investe em Saúde, há verba em Bom Jesus.": {},
    "Choveu em Bom Jesus/RS e no Pará.": {"ibge:4302303": ["Bom Jesus"], "ibge:15": ["Pará"]},
    "A Prefeitura de São Paulo e o Governo do Estado de São Paulo": {
        "ibge:3550308": ["São Paulo"],
        "ibge:35": ["São Paulo"],
    },
    "Em João Pessoa, a ministra Ana Exemplo Dias falou. Dias saiu.": {
        "ibge:2507507": ["João Pessoa"],
        "per:ana-exemplo-dias": ["Ana Exemplo Dias", "Dias"],
    },
    "A Lei nº 14.133, de 1º de abril de 2021, e a lei 14.133/21; a LC 101/2000.": {
        "norma:lei:14133:2021": ["Lei nº 14.133, de 1º de abril de 2021", "lei 14.133/21"],
        "norma:lc:101:2000": ["LC 101/2000"],
    },
    "Saiu a Portaria nº 5/2025. Leu a lei 3 vezes.": {"law:mec.portaria-5-2025": ["Portaria nº 5/2025"]},
    "O Programa Água Boa cresceu no 5º Fórum das Águas de 2025.": {
        "policy:agua-boa": ["Programa Água Boa"],
        "event:5o-forum-aguas-2025": ["5º Fórum das Águas de 2025"],
    },
    "O Índice de Preços Médios (IPM) subiu, e o IPM caiu.": {"firma:indice-precos-medios": ["Índice de Preços Médios"]},
    "A Alfa Comércio e Serviços, a JB Engenharia e a João Dias Transportes cuidam do Meio Ambiente.": {
        "firma:alfa-comercio-servicos": ["Alfa Comércio e Serviços"],
        "firma:jb-engenharia": ["JB Engenharia"],
        "firma:joao-dias-transportes": ["João Dias Transportes"],
    },
    "Venceu a Alfa Indústria, Comércio e Serviços Ltda.": {
        "org:alfa-industria-comercio-servicos": ["Alfa Indústria, Comércio e Serviços Ltda"]
    },
    "Contratou a Tamboril Alimentos Ltda e o Conselho Nacional.": {
        "org:tamboril-alimentos": ["Tamboril Alimentos Ltda"]
    },
}


@pytest.mark.parametrize("text", CASES)
def test_a_sentence(text):
    found = EXTRACTOR.mentions(text, "mec")
    assert {one.entry.id: [text[start:end] for start, end in one.spans] for one in found} == CASES[text]


WORDS = " ".join(CASES).split() + list("İß🙂\n(-–/&ÆØ") + ["Ø1", "DA", "ÐÞ", "S.A.", "d'Oeste"]


@given(st.lists(st.sampled_from(WORDS), max_size=60).map(" ".join))
def test_offsets_are_inside_the_text_and_never_overlap(text):
    found = EXTRACTOR.mentions(text)
    edges = [0, *(edge for span in sorted(span for one in found for span in one.spans) for edge in span), len(text)]
    assert all(before <= after for before, after in pairwise(edges))
    assert all(2 <= len(one.entry.id) <= 64 and one.name.strip() for one in found)
