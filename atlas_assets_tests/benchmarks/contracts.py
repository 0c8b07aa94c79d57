"""Seeded PNCP pages shaped like the national feed: a year, 5,570 towns, about 1.6 KB a contract."""

import random
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path

from atlas_assets.brazil import cpf, ibge
from atlas_assets.demo.players.pncp import contract
from atlas_assets.demo.world import Company, Town, fictional_cnpj
from atlas_assets.files.output import JSON

PAGE = 500
SUPPLIERS = 200_000
_SYLLABLES = "ba ca ção da de do fi ga la li ma men na pa pre ra re ri sa ser ta te to va vi zé".split()  # noqa: SIM905


@cache
def _words():
    dice = random.Random("words")
    return ["".join(dice.choices(_SYLLABLES, k=dice.randint(1, 4))).upper() for _ in range(5000)]


@cache
def towns():
    states, words = list(ibge.STATES)[:-1], _words()
    return [Town(f"{states[n % 26]}{n:05}", f"{words[n % 5000]} {words[n // 7]}".title(), 20_000) for n in range(5570)]


@cache
def supplier(number):
    words = _words()
    if number % 70 == 69:
        base = f"{100_000_000 + number}"
        return Company(base + cpf.check_digits(base), f"{words[number % 5000]} {words[number // 50]}")
    return Company(
        fictional_cnpj(f"{20_000_000 + number}"), f"{words[number % 5000]} {words[number // 50]} COMERCIO LTDA"
    )


@cache
def _body(place, office):
    name = f"{('MUNICIPIO', 'FUNDO MUNICIPAL DE SAUDE', 'CAMARA MUNICIPAL')[office]} DE {towns()[place].name.upper()}"
    return {
        "cnpj": fictional_cnpj(f"{10_000_000 + place * 3 + office}"),
        "razaoSocial": name,
        "poderId": "N",
        "esferaId": "M",
    }


def record(number, total, revision=0, year=2025):
    """Contract `number` of `total`, in order of publication. A revision changes its value and update time."""
    dice = random.Random(number)
    place = int(5570 * dice.random() ** 2)
    body = _body(place, dice.choice((0, 0, 0, 1, 1, 2)))
    local = (place * 37 + int(120 * dice.random() ** 2)) % SUPPLIERS
    who = supplier(local if dice.random() < 0.7 else int(SUPPLIERS * dice.random() ** 4))
    published = date(year, 1, 1) + timedelta(min(364, number * 365 // total))
    value = Decimal(int(dice.lognormvariate(13, 2)) + revision) / 100
    stamp = f"{published}T{dice.randrange(24):02}:{dice.randrange(60):02}:{dice.randrange(60):02}"
    return contract(
        towns()[place], number, who, value.quantize(Decimal("0.0001")),
        published - timedelta(int(dice.expovariate(0.25))),
        numeroControlePNCP=f"{body['cnpj']}-2-{number:06}/{year}",
        numeroControlePncpCompra=f"{body['cnpj']}-1-{dice.randrange(999):06}/{year}",
        orgaoEntidade=body, objetoContrato=" ".join(dice.choices(_words(), k=dice.randint(8, 55))),
        dataPublicacaoPncp=stamp, dataAtualizacao=stamp, numeroRetificacao=revision,
        dataAtualizacaoGlobal=f"{year + 1}-01-01T00:{revision // 60:02}:{revision % 60:02}" if revision else stamp,
    )  # fmt: skip


def write_pages(folder, numbers, total, revision=0, record=record):
    """Saves the contracts with these numbers as pages in the wire format, and returns their paths."""
    folder, numbers = Path(folder), list(numbers)
    folder.mkdir(parents=True, exist_ok=True)
    pages, paths = -(-len(numbers) // PAGE), []
    for page in range(1, pages + 1):
        data = [record(number, total, revision) for number in numbers[(page - 1) * PAGE : page * PAGE]]
        counts = {"totalRegistros": len(numbers), "totalPaginas": pages, "numeroPagina": page}
        paths.append(folder / f"pagina{page:05}.json")
        paths[-1].write_bytes(JSON.encode({"data": data, **counts, "paginasRestantes": pages - page, "empty": False}))
    return paths
