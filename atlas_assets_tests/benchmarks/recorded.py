"""The `national` benchmark on real contracts, repeated over the year and the country, in a home that knows both.

Each keeps its codes, amounts, delays and text, which is numbered so that none repeats. Three in five go to a real
town, drawn by its population, and the rest to 1,500 state and federal bodies.
IBGE's towns and populations and a generated CEIS register are loaded first.
"""

import gzip
import itertools
import random
from datetime import date, timedelta
from decimal import Decimal
from functools import cache

import msgspec

from atlas_assets.demo.world import Company, fictional_cnpj
from atlas_assets_tests.benchmarks import national, screening
from atlas_assets_tests.benchmarks._timing import atlas
from atlas_assets_tests.home import SHARED_DATA

NO_DATA = "needs real recorded replies: set ATLAS_TEST_DATA to their folder"
BODIES, SUPPLIERS = 1500, 400_000
_DATES = ("dataAssinatura", "dataVigenciaInicio", "dataVigenciaFim", "dataPublicacaoPncp", "dataAtualizacao")
_TOWNS, _POPULATIONS = (
    SHARED_DATA / "ibge" / f"rebuilt_{name}.json.gz" for name in ("municipios_5571", "6579_2024_N6")
)


def read(path):
    data = path.read_bytes()
    return msgspec.json.Decoder(float_hook=Decimal).decode(gzip.decompress(data) if path.suffix == ".gz" else data)


def records(path):
    return page if type(page := read(path)) is list else page["data"]


@cache
def _contracts():
    """Those of towns, and all others."""
    pages = map(records, sorted((SHARED_DATA / "pncp").rglob("contratos_[2A-Z]*")))
    real = {c["numeroControlePNCP"]: c for page in pages for c in page}
    return [[c for c in real.values() if (c["orgaoEntidade"]["esferaId"] == "M") is own] for own in (True, False)]


@cache
def _towns():
    series = read(_POPULATIONS)[0]["resultados"][0]["series"]
    return [s["localidade"] for s in series], list(itertools.accumulate(int(s["serie"]["2024"]) for s in series))


def a_buyer(dice, municipal):
    """Its number, its `orgaoEntidade`, and the town where it sits."""
    if municipal:
        [town] = dice.choices(_towns()[0], cum_weights=_towns()[1])
        office = min(5, int(dice.expovariate(1)))
        name = ("MUNICIPIO", "FUNDO DE SAUDE", "CAMARA", "FUNDO DE EDUCACAO", "SAAE", "FUNDACAO CULTURAL")[office]
        number, name, sphere = int(town["id"]) * 8 + office, f"{name} DE {town['nome'][:-5].upper()}", "M"
    else:
        number = int(BODIES ** dice.random())
        town, name, sphere = _towns()[0][number * 3], f"ORGAO {number}", "FE"[number % 2]
    return number, {"cnpj": fictional_cnpj(f"{number:08}"), "razaoSocial": name, "esferaId": sphere}, town


def moved(real, buyer, day, revision):
    """A real contract or purchase, as that buyer would have published it on that day."""
    (_, body, town), shift = buyer, day - date.fromisoformat(real["dataPublicacaoPncp"][:10])
    dates = {name: f"{date.fromisoformat(at[:10]) + shift}{at[10:]}" for name in _DATES if (at := real.get(name))}
    place = {"codigoIbge": town["id"], "municipioNome": town["nome"][:-5], "ufSigla": town["nome"][-3:-1]}
    revised = f"{day.year + 1}-01-01T00:00:{revision:02}"
    return real | dates | {
        "orgaoEntidade": real["orgaoEntidade"] | body,
        "unidadeOrgao": real["unidadeOrgao"] | place,
        "dataAtualizacaoGlobal": revised if revision else dates.get("dataAtualizacao"),
    }  # fmt: skip


def a_contract(dice, buyer, number, day, revision):
    made = moved(dice.choice(_contracts()[buyer[1]["esferaId"] != "M"]), buyer, day, revision)
    if made["tipoPessoa"] == "PJ":
        who = (buyer[0] * 131 + int(300 ** dice.random())) if dice.random() < 0.5 else int(SUPPLIERS ** dice.random())
        named = _contracts()[1][(who := who % SUPPLIERS) % len(_contracts()[1])]["nomeRazaoSocialFornecedor"]
        made |= {"niFornecedor": fictional_cnpj(f"{50_000_000 + who}"), "nomeRazaoSocialFornecedor": f"{who} {named}"}
    return made | {
        "numeroControlePNCP": f"{buyer[1]['cnpj']}-2-{number:06}/{day.year}",
        "numeroControlePncpCompra": f"{buyer[1]['cnpj']}-1-{dice.randrange(999):06}/{day.year}",
        "objetoContrato": f"{made['objetoContrato']} ({number})",
        "valorGlobal": made["valorGlobal"] + revision,
    }


def day_of(number, total, year=2025):
    return date(year, 1, 1) + timedelta(min(364, number * 365 // total))


def record(number, total, revision=0, year=2025):
    dice = random.Random(f"recorded {number}")
    return a_contract(dice, a_buyer(dice, dice.random() < 0.6), number, day_of(number, total, year), revision)


def _sanctioned(number):
    """Half are in the range of the suppliers, and match about one contract in eighty."""
    return Company(fictional_cnpj(f"{50_001_000 + 33 * number}"), f"Fornecedor {number} Ltda")


def register(folder, day):
    """A generated CEIS of the real one's size. Each day of January 2026 adds fifty sanctions."""
    lines = screening.register(random.Random(1), screening.SANCTIONS, _sanctioned).splitlines(keepends=True)
    (path := folder / f"202601{day:02}_CEIS.csv").write_bytes(b"".join(lines[: 50 * (day - 31)]))
    return path


def prepare(home):
    atlas(home, "import", "ibge", _TOWNS, _POPULATIONS)
    atlas(home, "import", "ceis", register(home.parent, 1), "--complete")


FEED = national.Feed(record, prepare)


def run(report, scale):
    return national.run(report, scale, FEED) if SHARED_DATA.is_dir() else print(NO_DATA)
