"""DATASUS's datasets: where each one's files are, and what a file's name says."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import NamedTuple

from atlas_assets.brazil.dates import month_end
from atlas_assets.brazil.ibge import STATE_CODES
from atlas_assets.errors import BadFile
from atlas_assets.sources.scopes import scope_of

NATIONAL = "BR"
# IG: state unknown. EX: living abroad. They can be imported, and are never collected.
_PLACES = "|".join([*STATE_CODES, "IG", "EX"])
_SHAPES = {
    "UFYYYY": rf"(?P<uf>{_PLACES}|BR)(?P<year>(?:19|20)\d\d)",
    "UFYY": rf"(?P<uf>{_PLACES}|BR)(?P<year>\d\d)",
    "UFYYMM": rf"(?:UFAAMM|(?P<uf>{_PLACES}|BR)(?P<year>\d\d)(?P<month>0[1-9]|1[0-2])(?P<part>[A-Z]|_\d+)?)",
    "BRYY": r"BR(?P<year>\d\d)",
    "YY": r"(?P<year>\d\d)",
}
_FIRST_YEAR = 1979
# Fields that give a system's files away. Not every layout has one.
_TELLING_FIELDS = {
    "sim": {"CAUSABAS", "DTOBITO", "DATAOBITO"},
    "sinasc": {"APGAR1", "APGAR5"},
    "sih": {"N_AIH", "SP_NAIH"},
    "sinan": {"ID_AGRAVO", "DT_NOTIFIC"},
    "cnes": {"CODUFMUN"},
    "sia": {"PA_CODUNI", "AP_AUTORIZ"},
}


@dataclass(frozen=True)
class Dataset:
    """`municipality` lists the fields, one of which a layout has, that give the table's `codigo_municipio`."""

    name: str
    description: str
    prefix: str
    shape: str
    final: tuple[str, ...]
    preliminary: tuple[str, ...] = ()
    municipality: tuple[str, ...] = ()

    @property
    def system(self) -> str:
        return self.name.partition("_")[0]

    @property
    def national(self) -> bool:
        return "UF" not in self.shape

    @property
    def divisions(self) -> tuple[Sequence[int | None], Sequence[str]]:
        """The months and states that a year's files are for."""
        return range(1, 13) if "MM" in self.shape else [None], [NATIONAL] if self.national else sorted(STATE_CODES)


def _codes(text: str) -> list[tuple[str, str]]:
    return [(code, what) for code, _, what in (item.strip().partition(" ") for item in text.split(";"))]


_RESIDENCE = ("CODMUNRES", "MUNIRES", "MUNI_MAE")
_SIM_SUBSETS = {
    "fetais": ("DOFET", "Um óbito fetal"),
    "externos": ("DOEXT", "Um óbito por causas externas"),
    "infantis": ("DOINF", "Um óbito infantil"),
    "maternos": ("DOMAT", "Um óbito materno"),
    "exterior": ("DOREXT", "Um óbito de residente no exterior"),
}
_SIH = "RD Uma internação (AIH); SP Um serviço profissional; RJ Uma AIH rejeitada; ER Um erro em uma AIH"
_CNES = """ST Um estabelecimento; LT Um tipo de leito; EQ Um tipo de equipamento; EP Uma equipe;
    SR Um serviço especializado; PF Um vínculo profissional; HB Uma habilitação; DC Um registro complementar;
    IN Um incentivo; RC Uma regra contratual; GM Uma meta de gestão; EE Um estabelecimento de ensino;
    EF Um estabelecimento filantrópico"""
_SIA = "PA BI AB ABO ACF AD AM AMP AN AQ AR ATD PS SAD"
_SINAN = """DENG ACBI ACGR AIDA AIDC ANIM ANTR BOTU CANC CHAG CHIK COLE COQU DERM DIFT ESPO ESQU EXAN FMAC FTIF HANS
    HANT HEPA HIVA HIVC HIVE HIVG IEXO LEIV LEPT LERD LTAN MALA MENI MENT NTRA PAIR PEST PFAN PNEU RAIV ROTA SDTA
    SIFA SIFC SIFG SRC TETA TETN TOXC TOXG TRAC TUBE VARC VIOL ZIKA"""

# The first dataset of a system is the one that the system's name stands for.
_ALL = (
    Dataset("sim_obitos", "Um óbito, por UF de residência, desde 1996", "DO", "UFYYYY",
            ("SIM/CID10/DORES",), ("SIM/PRELIM/DORES",), _RESIDENCE),
    Dataset("sim_obitos_cid9", "Um óbito, de 1979 a 1995", "DOR", "UFYY", ("SIM/CID9/DORES",), (), _RESIDENCE),
    *(Dataset(f"sim_obitos_{name}", what, prefix, "YY", ("SIM/CID10/DOFET",), (), _RESIDENCE)
      for name, (prefix, what) in _SIM_SUBSETS.items()),
    Dataset("sinasc_nascidos", "Um nascido vivo, por UF da mãe, desde 1996", "DN", "UFYYYY",
            ("SINASC/1996_/Dados/DNRES",), ("SINASC/PRELIM/DNRES",), _RESIDENCE),
    Dataset("sinasc_nascidos_1994", "Um nascido vivo em 1994 ou 1995", "DNR", "UFYYYY",
            ("SINASC/1994_1995/Dados/DNRES",), (), _RESIDENCE),
    *(Dataset(f"sih_{code.lower()}", what, code, "UFYYMM", ("SIHSUS/200801_/Dados", "SIHSUS/199201_200712/Dados"),
              (), ("MUNIC_RES", "MUN_RES", "SP_M_PAC")) for code, what in _codes(_SIH)),
    *(Dataset(f"sinan_{code.lower()}", f"Uma notificação nos arquivos {code} do SINAN", code, "BRYY",
              ("SINAN/DADOS/FINAIS",), ("SINAN/DADOS/PRELIM",), ("ID_MN_RESI",)) for code in _SINAN.split()),
    *(Dataset(f"cnes_{code.lower()}", f"{what} no CNES, em um mês", code, "UFYYMM",
              (f"CNES/200508_/Dados/{code}",), (), ("CODUFMUN",)) for code, what in _codes(_CNES)),
    *(Dataset(f"sia_{code.lower()}", f"Um registro ambulatorial nos arquivos {code} do SIA", code, "UFYYMM",
              ("SIASUS/200801_/Dados", "SIASUS/199407_200712/Dados"), (), ("PA_MUNPCN", "AP_MUNPCN", "MUNPAC"))
      for code in _SIA.split()),
)  # fmt: skip
DATASETS = {dataset.name: dataset for dataset in _ALL}
SYSTEMS = {system: [d for d in _ALL if d.system == system] for system in dict.fromkeys(d.system for d in _ALL)}


class Name(NamedTuple):
    """What a file's name says. `year` is None for an empty template such as `EFufAAmm.dbc`."""

    dataset: Dataset
    stem: str
    uf: str
    year: int | None
    month: int | None
    part: str

    @property
    def scope(self) -> str:
        return scope_of(self.year, self.month, self.uf) if self.year else "modelo"

    @property
    def period(self) -> tuple[date, date] | None:
        if not self.year:
            return None
        return date(self.year, self.month or 1, 1), month_end(date(self.year, self.month or 12, 1))


@cache
def _pattern(dataset: Dataset) -> re.Pattern[str]:
    """What a browser or a person adds after the name, such as ` (1)` or `.copy`, is ignored."""
    return re.compile(rf"{dataset.prefix}{_SHAPES[dataset.shape]}(?=[. (-]|$)")


def match(dataset: Dataset, file: str) -> Name | None:
    if not (found := _pattern(dataset).match(file.upper())):
        return None
    said = found.groupdict("")
    year = int(said["year"]) if said["year"] else None
    if year is not None and year < 100:
        year += 1900 if year >= _FIRST_YEAR % 100 else 2000
    month = int(said.get("month") or 0) or None
    return Name(dataset, found[0], said.get("uf") or NATIONAL, year, month, said.get("part", "").strip("_").lower())


def identify(file: str) -> Name:
    if not (name := next(filter(None, (match(dataset, file) for dataset in _ALL)), None)):
        raise BadFile("its name is not one of DATASUS's, such as DOAC2022.dbc, and only the name says what it holds")
    if name.year and name.uf == NATIONAL and not name.dataset.national:
        raise BadFile("it repeats the states' files and would double every count: import those instead")
    return name


def check_fields(name: Name, fields: Iterable[str]) -> None:
    """Refuses a file that was given another system's name, which would count deaths as births."""
    own = {field.upper() for field in fields}
    systems = [system for system, telling in _TELLING_FIELDS.items() if telling & own]
    if systems and name.dataset.system not in systems:
        raise BadFile(f"its name says {name.dataset.name}, and its fields are {systems[0].upper()}'s: restore its name")
