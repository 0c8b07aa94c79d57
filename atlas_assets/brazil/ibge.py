"""IBGE codes. An ente is the Union (`1`), a state (2 digits) or a municipality (7 digits)."""

UNION = "1"
ENTE_PATTERN = r"1|[1-5]\d|[1-5]\d{6}"
STATES = {
    "11": ("RO", "Rondônia"), "12": ("AC", "Acre"), "13": ("AM", "Amazonas"), "14": ("RR", "Roraima"),
    "15": ("PA", "Pará"), "16": ("AP", "Amapá"), "17": ("TO", "Tocantins"), "21": ("MA", "Maranhão"),
    "22": ("PI", "Piauí"), "23": ("CE", "Ceará"), "24": ("RN", "Rio Grande do Norte"),
    "25": ("PB", "Paraíba"), "26": ("PE", "Pernambuco"), "27": ("AL", "Alagoas"), "28": ("SE", "Sergipe"),
    "29": ("BA", "Bahia"), "31": ("MG", "Minas Gerais"), "32": ("ES", "Espírito Santo"),
    "33": ("RJ", "Rio de Janeiro"), "35": ("SP", "São Paulo"), "41": ("PR", "Paraná"),
    "42": ("SC", "Santa Catarina"), "43": ("RS", "Rio Grande do Sul"), "50": ("MS", "Mato Grosso do Sul"),
    "51": ("MT", "Mato Grosso"), "52": ("GO", "Goiás"), "53": ("DF", "Distrito Federal"),
}  # fmt: skip
STATE_CODES = {uf: code for code, (uf, _) in STATES.items()}
# IBGE lists Brasília and Fernando de Noronha with the municipalities, but neither is a municipal government.
NOT_GOVERNMENTS = frozenset({"5300108", "2605459"})


def is_municipality(code: str) -> bool:
    """The seventh digit is not tested: nine real municipalities fail IBGE's own check digit."""
    return len(code) == 7 and code.isascii() and code.isdigit() and code[:2] in STATES


def is_ente(code: str) -> bool:
    return code == UNION or code in STATES or is_municipality(code)


def uf_of(code: str) -> str | None:
    return STATES[code[:2]][0] if code[:2] in STATES else None
