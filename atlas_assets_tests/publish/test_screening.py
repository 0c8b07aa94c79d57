import csv
import gzip
import io
import json
import subprocess
import sys
from datetime import date

import openpyxl
import pytest

from atlas_assets.brazil import cnpj
from atlas_assets.demo.players.sanctions import FINED, IMPEDIMENT, SUSPENSION, UNFIT, register_csv, sanction
from atlas_assets.demo.world import COMPANIES, TOWNS, Company, fictional_cnpj
from atlas_assets.errors import BadFile, UsageError
from atlas_assets.files.document import Document
from atlas_assets.lake.store import sha256
from atlas_assets.publish.screening import FORMATS, Layout, listing, screen
from atlas_assets.publish.screening.listing import read_list
from atlas_assets.publish.screening.receipt import VERDICTS
from atlas_assets.rules.model import State
from atlas_assets_tests.home import Home

HERE, NEIGHBOUR, ELSEWHERE = TOWNS[:3]
UNFIT_CO, IMPEDED, SUSPENDED, FINED_CO, CLEAN = (fictional_cnpj(f"0099990{n}") for n in range(5))
BRANCH = fictional_cnpj(UNFIT_CO[:8], 2)
START, END = date(2025, 6, 10), date(2028, 6, 10)
LAYERS = ("evidence", "domain")
PERSON = "52998224725"


def register(name, *extra):
    rows = [(UNFIT_CO, UNFIT, ELSEWHERE), (IMPEDED, IMPEDIMENT, HERE), (SUSPENDED, SUSPENSION, ELSEWHERE)]
    rows += [(FINED_CO, FINED, HERE), (UNFIT_CO, FINED, HERE), *extra]
    made = [sanction(n, Company(who, "X"), kind, by, START, END) for n, (who, kind, by) in enumerate(rows, 1)]
    return register_csv(name, made)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Release 1: CEIS alone. 2: CNEP too. 3: the towns' names. 4: a later CEIS, which lists CLEAN."""
    home = Home(tmp_path_factory.mktemp("screening") / "home")
    assert not home.load("ceis", home.file(register("CEIS"), "20260930_CEIS.csv"), complete=True, only=LAYERS)
    assert not home.load("cnep", home.file(register("CNEP"), "20260930_CNEP.csv"), only=LAYERS)
    assert not home.load("siconfi", [{"cod_ibge": int(t.code), "ente": t.name} for t in TOWNS], only=LAYERS)
    later = home.file(register("CEIS", (CLEAN, UNFIT, HERE)), "20261020_CEIS.csv")
    assert not home.load("ceis", later, complete=True, only=LAYERS)
    return home


def screened(home, content, town=HERE, release=3, **layout):
    data = content.encode() if isinstance(content, str) else content
    return screen(home.lake, Document.of("lista", data), town.code, release, Layout(**layout))


def listed(*rows):
    return "cnpj,data\n" + "".join(f"{row},2026-09-30\n" if "," not in row else f"{row}\n" for row in rows)


def verdicts(receipt):
    return [line.resultado for line in receipt.linhas]


def test_each_row_is_decided_by_date_kind_and_reach(built):
    rows = listed(UNFIT_CO, IMPEDED, SUSPENDED, FINED_CO, CLEAN)

    at_home = ["IMPEDIDO", "IMPEDIDO", "REQUER_REVISAO", "SEM_IMPEDIMENTO", "SEM_IMPEDIMENTO"]
    assert verdicts(screened(built, rows)) == at_home
    assert verdicts(screened(built, rows, NEIGHBOUR))[:2] == ["IMPEDIDO", "SEM_IMPEDIMENTO"]


def test_a_branch_is_barred_by_its_head_offices_sanction_and_shown_as_such(built):
    [line] = screened(built, listed(BRANCH)).linhas

    deciding, fine = line.sancoes
    assert line.resultado == "IMPEDIDO"
    assert deciding.correspondencia == "mesma raiz: a sanção está na matriz"
    assert (deciding.inicio, deciding.fim, deciding.alcance) == (START, END, "toda a administração pública")
    assert (fine.cadastro, fine.categoria, fine.efeito) == ("CNEP", "Multa", "SEM_IMPEDIMENTO")


def test_absence_clears_only_on_days_that_a_complete_register_vouches_for(built):
    days = ("2026-09-29", "2026-09-30", "2026-10-04", "2026-10-05")
    receipt = screened(built, listed(*(f"{CLEAN},{day}" for day in days), f"{UNFIT_CO},{START}"))

    assert verdicts(receipt) == ["INDETERMINADO", "SEM_IMPEDIMENTO", "SEM_IMPEDIMENTO", "INDETERMINADO", "IMPEDIDO"]
    assert "atlas import ceis" in receipt.linhas[0].motivo and "atlas collect ceis" in receipt.linhas[3].motivo


def test_a_partial_register_bars_but_never_clears(home):
    home.load("ceis", register("CEIS"), only=LAYERS)

    receipt = screened(home, listed(UNFIT_CO, CLEAN), release=None)

    assert verdicts(receipt) == ["IMPEDIDO", "INDETERMINADO"]
    assert [file.completo for file in receipt.cadastros] == [False]
    assert "--complete" in " ".join(receipt.avisos)


def test_with_a_register_alone_a_local_impediment_goes_to_review_and_the_receipt_says_why(built):
    receipt = screened(built, listed(UNFIT_CO, IMPEDED, CLEAN), release=1)

    assert verdicts(receipt) == ["IMPEDIDO", "REQUER_REVISAO", "SEM_IMPEDIMENTO"]
    assert "atlas collect ibge" in " ".join(receipt.avisos)


def test_a_pinned_release_gives_the_same_receipt_after_the_register_changes(built):
    then, now = (screened(built, listed(CLEAN), release=number) for number in (3, None))

    assert (verdicts(then), verdicts(now)) == (["SEM_IMPEDIMENTO"], ["IMPEDIDO"])
    assert (then.cadastros[0].data, then.cadastros[0].arquivo_sha256) == (date(2026, 9, 30), sha256(register("CEIS")))
    assert (now.release, now.cadastros[0].data) == (4, date(2026, 10, 20))
    assert then.recibo != now.recibo and then.cadastros_sha256 != now.cadastros_sha256


@pytest.mark.parametrize("style", ["csv", "xlsx"])
def test_a_receipt_screened_again_gives_itself(built, style):
    receipt = screened(built, listed(UNFIT_CO, BRANCH, CLEAN))
    saved = FORMATS[style].write(receipt)

    assert FORMATS[style].write(screened(built, saved)) == saved


def workbook(*rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        f"Relação;\r\n;\r\nCNPJ do Fornecedor;Data de Assinatura\r\n{cnpj.punctuated(UNFIT_CO)};01/10/2026\r\n;\r\n"
        f"{cnpj.punctuated(CLEAN)};30/09/26\r\nTotal;2".encode("cp1252"),
        f"DATA\tCPF/CNPJ\tObs\n1º de outubro de 2026\t{int(UNFIT_CO)}\n30-set-2026\t{int(CLEAN)}.0".encode("utf-16"),
        f"Data fim,Dt. Assinatura,CNPJ\n2030-01-01,2026-10-01 10:00,'{UNFIT_CO}\n,30.09.2026, {CLEAN} ",
        workbook(["Lista"], ["Nº CNPJ", "Data"], [int(UNFIT_CO), date(2026, 10, 1)], [CLEAN, 46295]),
        f"{UNFIT_CO},2026-10-01\n\n30 de setembro de 2026 - {cnpj.punctuated(CLEAN)}",
        workbook([int(UNFIT_CO), date(2026, 10, 1)], [CLEAN, "30/09/26"]),
        f"CNPJ:;{IMPEDED}\nCNPJ;CNPJ do órgão;Data\n{UNFIT_CO};{IMPEDED};01/10/2026\n{CLEAN};{IMPEDED};30/09/2026",
    ],
    ids=["titles", "lost zeros", "two dates", "workbook", "no header", "a workbook with no header", "the buyer's CNPJ"],
)
def test_a_list_as_people_save_it_gives_the_clean_lists_receipt(built, saved):
    assert screened(built, saved) == screened(built, listed(f"{UNFIT_CO},2026-10-01", CLEAN))


@pytest.mark.parametrize(
    ("typed", "name", "day"),
    [
        ("{}, Padaria 2000, Ltda, 30/09/2026", "Padaria 2000, Ltda", date(2026, 9, 30)),
        ("Mar Azul;{};1.500,00;30-set-26 10:00", "Mar Azul", date(2026, 9, 30)),
        (f"{{}} Ana {PERSON} 2026-09-30", "Ana ***.982.247-**", date(2026, 9, 30)),
        ("{}\tMar Azul", "Mar Azul", START),
        ("{};99.999.001 Ana;30/09/2026", "99.999.001 Ana", date(2026, 9, 30)),
        ("CNPJ;{};30/09/2026", "CNPJ", date(2026, 9, 30)),
        ("{}, Mar Azul, 30/09", "Mar Azul", None),
        ("{} Mar Azul em 30/09/26.", "Mar Azul em", date(2026, 9, 30)),
        ("Mar Azul-{} 2026-09-30T10:00:00Z", "Mar Azul", date(2026, 9, 30)),
        ("{} Azul-30/09/2026", "Azul", date(2026, 9, 30)),
        ("{} Posto 25 de Março;30/09/2026", "Posto 25 de Março", date(2026, 9, 30)),
        ("1. 3M ({}).", "1. 3M", START),
        ("{} 99.999.001 Ana", "99.999.001 Ana", START),
        ("{} Azul 30092026", "Azul 30092026", None),
        ("{} Azul 30 09 26", "Azul 30 09 26", None),
        ("{} Azul 30 de setembro", "Azul 30 de setembro", None),
        ("{};Mar Azul;30 Sep 2026", "Mar Azul, 30 Sep 2026", None),
        (f"{{}} e {int(UNFIT_CO)};30/09/2026", f"e {int(UNFIT_CO)}", None),
        ("{} setembro de 2026", "setembro de 2026", None),
        ("{};46295", None, None),
        ("{};01/09/2026;30/09/2026", None, None),
        (f"{{}};{UNFIT_CO};30/09/2026", None, None),
    ],
)
def test_a_line_with_no_header_is_read_unless_its_date_or_its_cnpj_is_in_doubt(typed, name, day):
    [entry] = read_list(Document.of("lista", typed.format(cnpj.punctuated(CLEAN)).encode()), Layout(on=START))

    assert (entry.number, entry.name, entry.day) == (CLEAN, name, day)
    assert entry.problem is None if day else entry.problem.startswith("Linha 1: ")


def test_an_unreadable_row_names_its_line_and_cause_and_the_rest_is_screened(built):
    causes = {
        CLEAN[:-1] + "X": "inválido",
        CLEAN[:8]: "incompleto",
        "9.9999E+11": "arredondou",
        PERSON: "CPF",
        "000.000.001-91": "CPF",
        ",2026-09-30": "falta o CNPJ",
        f"{CLEAN},": "falta a data",
        f"{CLEAN},31/02/2026": "não é uma data",
        f"{CLEAN},2026-09-30,x": "mais células",
    }
    receipt = screened(built, listed(*causes, "191"))

    for number, (line, cause) in enumerate(zip(receipt.linhas, causes.values(), strict=False), 2):
        assert line.resultado == "INDETERMINADO"
        assert line.erro.startswith(f"Linha {number}:") and cause in line.erro
    assert (receipt.linhas[-1].cnpj, receipt.linhas[-1].resultado) == ("00.000.000/0001-91", "SEM_IMPEDIMENTO")
    assert PERSON.encode() not in FORMATS["json"].write(receipt)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("cnpj,data\n", "no rows"),
        (f"quem,quando\n{CLEAN},2026-09-30\n", "headers `cnpj` and `data`"),
        (f"{CLEAN} 09/30/2026\n", "line 1: .* month first"),
        (f"cnpj\n{CLEAN}\n", "--on"),
        (f"cnpj,data inicio,data fim\n{CLEAN},1/1/26,1/1/27\n", "--date-column"),
        (f"cnpj,data,assinatura\n{CLEAN},1/1/26,1/1/27\n", "--date-column"),
        (f"cnpj,cnpj da empresa,data\n{CLEAN},{CLEAN},1/1/26\n", "two columns"),
        (f"CNPJ,CNPJ do vencedor,data\n{CLEAN},{UNFIT_CO},1/1/26\n", "two columns"),
        (f"{UNFIT_CO},2026-09-30\n{listed(CLEAN)}", "above the header"),
        (listed(f"{CLEAN},10/01/2026", f"{CLEAN},09/30/2026"), "line 3: .* month first"),
        (listed(CLEAN, CLEAN, CLEAN), "over 2 rows"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_cause(built, monkeypatch, content, message):
    monkeypatch.setattr(listing, "MAX_ROWS", 2)
    with pytest.raises(BadFile, match=message):
        screened(built, content)


def test_options_settle_an_unusual_list(built):
    content = f"quem;quando;data;cnpj\n{UNFIT_CO};;01/01/2000;{CLEAN}\n"

    [line] = screened(built, content, cnpj_column="Quem", date_column="QUANDO", on=START).linhas

    assert (line.data, line.resultado) == (START, "IMPEDIDO")


def test_no_company_of_the_real_register_is_cleared_or_barred_on_a_guess(home, real):
    """One is an inidoneidade under Lei 8.666 whose minimum term ended in 2017, and which is still listed."""
    home.load("ceis", real / "ceis-cnep/20260930_CEIS.sample.csv", complete=True, only=LAYERS)
    companies = [number for (number,) in home.tuples("SELECT documento FROM atlas_sancoes WHERE tipo_pessoa = 'J'")]

    receipt = screened(home, listed(*companies), release=None)

    assert verdicts(receipt) == ["REQUER_REVISAO"] * 9
    said = {line.cnpj: line.motivo for line in receipt.linhas}
    assert "Alpinópolis" in said["16.994.189/0001-15"] and "reabilitação" in said["16.994.189/0001-15"]
    assert "Declaração de Inidoneidade" in said["08.382.753/0001-10"]


def test_a_code_that_is_no_municipality_is_refused(built):
    with pytest.raises(UsageError, match="7 digits"):
        screen(built.lake, Document.of("lista", listed(CLEAN).encode()), "43")


def test_a_name_is_never_a_workbooks_markup(built):
    receipt = screened(built, f"cnpj;data;nome\n{CLEAN};30/09/2026;<r><t>A</t></is></r>\n")

    cell = openpyxl.load_workbook(io.BytesIO(FORMATS["xlsx"].write(receipt)))["Triagem"]["C2"]
    assert cell.value == "<r><t>A</t></is></r>"


def test_a_name_stays_text_in_every_format(built):
    receipt = screened(built, f"cnpj;data;razão social\n{CLEAN};30/09/2026;=1+1 {PERSON}\n")

    cell = openpyxl.load_workbook(io.BytesIO(FORMATS["xlsx"].write(receipt)))["Triagem"]["C2"]
    [row] = csv.DictReader(io.StringIO(saved := FORMATS["csv"].write(receipt).decode()))
    assert saved.startswith("\ufeffitem,")
    assert (cell.data_type, cell.value) == ("s", "=1+1 ***.982.247-**")
    assert row["nome"] == "'=1+1 ***.982.247-**"
    assert (row["release"], row["cadastros_sha256"]) == ("3", receipt.cadastros_sha256)


def test_the_command_writes_the_receipt_and_fails_only_for_unreadable_rows(built, tmp_path):
    good, bad = (built.file(listed(UNFIT_CO, other).encode()) for other in (IMPEDED, "123"))

    done = built.cli("screen", good, "--municipio", HERE.code, "-o", tmp_path / "recibo.json")
    partial = built.cli("screen", bad, "--municipio", HERE.code)
    over_itself = built.cli("screen", good, "--municipio", HERE.code, "-o", good)

    assert (done.exit_code, partial.exit_code, over_itself.exit_code) == (0, 1, 2)
    assert json.loads((tmp_path / "recibo.json").read_text())["resumo"]["IMPEDIDO"] == 2
    assert "Linha 3" in partial.stderr and "IMPEDIDO" in partial.stdout and partial.stdout.startswith("item,")


@pytest.mark.slow
def test_a_screening_agrees_with_rule_7_and_names_the_tcus_own_list(demo_home):
    signed = demo_home.tuples(
        """SELECT fornecedor_documento, data_assinatura, estado FROM atlas_comparison_runs
        JOIN atlas_contratos ON numero_controle_pncp = (escopo ->> 'contrato')
        WHERE regra = 'sancao-vigente-contrato' AND ente_codigo = ? AND length(fornecedor_documento) = 14
            AND fornecedor_documento NOT LIKE '*%'""",
        [HERE.code],
    )

    receipt = screened(demo_home, listed(*(f"{number},{day}" for number, day, _ in signed)), release=None)

    assert verdicts(receipt) == [VERDICTS[State(state)] for _, _, state in signed]
    assert {"IMPEDIDO", "REQUER_REVISAO", "SEM_IMPEDIMENTO"} <= set(verdicts(receipt))
    lists = demo_home.tuples("SELECT upper(fonte), snapshot_sha256 FROM atlas_evidences WHERE tipo = 'sancao'")
    assert [file.cadastro for file in receipt.cadastros] == ["CEIS", "CNEP", "TCU"]
    assert ("TCU", receipt.cadastros[-1].arquivo_sha256) in lists


@pytest.mark.slow
def test_the_command_imports_neither_dagster_nor_pandas(built):
    arguments = ["screen", str(built.file(listed(UNFIT_CO).encode())), "--municipio", HERE.code]
    command = [sys.executable, "-X", "importtime", "-m", "atlas_assets.cli", *arguments]

    run = subprocess.run(command, env=built.env, capture_output=True, text=True, check=True)

    assert {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}.isdisjoint({"dagster", "pandas"})


def test_no_sheet_of_suppliers_is_passed_over():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    tabs = [
        (["cnpj", "data"], [COMPANIES[0].cnpj, "30/09/2026"]),
        (["Data de assinatura", "CNPJ", "Notas"], ["01/10/2026", COMPANIES[1].cnpj, "aditivo"]),
        (["cnpj"], [COMPANIES[2].cnpj]),
    ]
    for header, row in tabs:
        (sheet := book.create_sheet()).append(header)
        sheet.append(row)
    book.save(saved)

    entries = read_list(Document.of("lista", gzip.compress(saved.getvalue())), Layout(date_column="DATA"))

    assert [(entry.number, entry.day, entry.problem) for entry in entries] == [
        (COMPANIES[0].cnpj, date(2026, 9, 30), None),
        (COMPANIES[1].cnpj, date(2026, 10, 1), None),
        (COMPANIES[2].cnpj, None, "Linha 2: falta a data."),
    ]
