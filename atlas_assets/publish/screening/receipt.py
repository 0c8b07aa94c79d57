"""What a screening says. Field names and texts are in Portuguese, as they are published."""

from collections import Counter
from datetime import date, datetime
from enum import StrEnum

import msgspec

from atlas_assets.rules.model import State


class Verdict(StrEnum):
    BARRED = "IMPEDIDO"
    REVIEW = "REQUER_REVISAO"
    UNKNOWN = "INDETERMINADO"
    CLEAR = "SEM_IMPEDIMENTO"


VERDICTS = {State.OUT: Verdict.BARRED, State.REV: Verdict.REVIEW, State.INS: Verdict.UNKNOWN, State.OK: Verdict.CLEAR}


class Match(msgspec.Struct, frozen=True):
    """One sanction on the supplier's CNPJ root, and what it means for this buyer on this date."""

    cadastro: str
    codigo_sancao: str
    efeito: Verdict
    tipo: str
    categoria: str | None
    alcance: str
    abrangencia_declarada: str | None
    orgao_sancionador: str | None
    inicio: date | None
    fim: date | None
    cnpj_sancionado: str
    correspondencia: str
    analise: str
    evidence_uid: str
    content_hash: str


class Line(msgspec.Struct, frozen=True):
    """One row of the list. The sanction that decides it comes first. `erro` is set when the row was unreadable."""

    item: int
    cnpj: str
    nome: str | None
    data: date | None
    resultado: Verdict
    motivo: str
    sancoes: tuple[Match, ...] = ()
    erro: str | None = None


class Register(msgspec.Struct, frozen=True):
    """The newest file of one register in the release. Only a complete one can clear a supplier."""

    cadastro: str
    data: date
    completo: bool
    arquivo_sha256: str

    def __str__(self) -> str:
        return f"{self.cadastro} de {self.data}{'' if self.completo else ' (parcial)'}, sha256 {self.arquivo_sha256}"


class Receipt(msgspec.Struct, frozen=True):
    """`recibo` is a hash of the buyer, the registers' content and every result, so a rerun gives the same one."""

    recibo: str
    emitido_em: date
    municipio: str
    municipio_nome: str | None
    release: int
    release_sha256: str
    release_criada_em: datetime
    ficticio: bool
    cadastros: tuple[Register, ...]
    cadastros_sha256: str
    regra: str
    regra_versao: int
    avisos: tuple[str, ...]
    linhas: tuple[Line, ...]

    @property
    def counts(self) -> dict[Verdict, int]:
        found = Counter(line.resultado for line in self.linhas)
        return {verdict: found[verdict] for verdict in Verdict}

    @property
    def command(self) -> str:
        """Gives this receipt again, from the list or from the receipt's own CSV or XLSX."""
        return f"atlas screen ARQUIVO --municipio {self.municipio} --release {self.release}"
