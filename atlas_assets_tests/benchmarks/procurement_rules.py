"""Rules 9 to 12 over a million contracts and their purchases in 5,570 towns, read from Parquet."""

import tempfile
import time

import msgspec

from atlas_assets.domain.inputs import Inputs
from atlas_assets.lake.lake import Lake
from atlas_assets.publish.tables import all_tables
from atlas_assets.rules import all_rules
from atlas_assets.rules.engine import evaluate

_BUYER = """(3100000 + hash(compra) % 5570)::VARCHAR AS codigo_ibge, codigo_ibge AS ente_codigo,
    codigo_ibge AS comprador, 'M' AS esfera, lpad(codigo_ibge, 14, '1') AS orgao_cnpj, '1' AS unidade_codigo,
    'MUNICÍPIO DE ' || codigo_ibge AS orgao_nome, 2025 AS ano, repeat(md5(n::VARCHAR), 5) AS objeto"""
_CITED = "'urn:' || n AS urn, sha256(n::VARCHAR) AS content_hash, 'ev_' || md5(n::VARCHAR) AS evidence_uid"
# One purchase in two is a waiver, one in a thousand is above its limit, and one contract in a hundred is late.
_ROWS = {
    "atlas_contratos": f"""SELECT n // 2 AS compra, {_BUYER}, {_CITED}, 'c' || n AS numero_controle_pncp,
        'p' || compra AS numero_controle_compra, (20000000 + hash(compra, 1) % 200000)::VARCHAR AS fornecedor_raiz,
        1000 + n % 9000 AS valor_inicial, valor_inicial * if(n % 50 = 0, 1.2, 1) AS valor_global,
        DATE '2025-01-02' + (n % 300)::INTEGER AS data_assinatura,
        data_assinatura + if(n % 100 = 7, 45, 3) AS data_publicacao FROM range($rows) t (n)""",
    "atlas_contratacoes": f"""SELECT n AS compra, {_BUYER}, {_CITED}, 'p' || n AS numero_controle_pncp,
        if(n % 2 = 0, 8, 6) AS modalidade_id, if(n % 2 = 0, 19, 1) AS amparo_codigo, 'Lei 14.133/2021' AS amparo_nome,
        if(n % 1000 = 0, 70000, 2000 + n % 18000) AS valor_total_homologado,
        DATE '2025-01-02' + (n % 300)::INTEGER AS data_publicacao FROM range($rows // 2) t (n)""",
    "atlas_observations": f"""SELECT {_CITED}, (3100000 + n)::VARCHAR AS codigo_ibge, 'populacao_censo' AS indicador,
        2022 AS ano_base, 1000 + n * 20 AS valor FROM range(least(5570, $rows)) t (n)""",
    "atlas_aditivos": f"""SELECT {_CITED}, 'c' || n * 50 AS numero_controle_pncp, true AS altera_quantidade,
        (1000 + n * 50 % 9000) * if(n % 20 = 0, 0.3, 0.2) AS valor_acrescido FROM range($rows // 50) t (n)""",
}


def run(report, scale):
    rows, shared, total = int(1_000_000 * scale), {}, 0.0
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake.open(folder)
        with lake.connect() as con:
            for name, sql in _ROWS.items():
                table = all_tables()[name]
                typed = f"SELECT {table.typed()} FROM (({table.empty()}) UNION ALL BY NAME ({sql}))"
                con.execute(f"COPY ({typed}) TO '{folder}/{name}.parquet'", {"rows": rows})
        for rule in (rule for rule in all_rules().values() if 9 <= rule.number <= 12):
            with lake.connect() as con:
                for name in _ROWS:
                    con.execute(f"CREATE VIEW {name} AS FROM '{folder}/{name}.parquet'")
                started = time.process_time()
                made = evaluate(rule, Inputs(lake, con, [], ["2025"], msgspec.to_builtins(rule.parameters), shared))
                total += (seconds := time.process_time() - started)
                report(f"{rule.slug}: {made.num_rows:,} comparisons", seconds, "CPU s")
    report(f"rules 9 to 12 over {rows:,} contracts and {rows // 2:,} purchases", total, "CPU s")
