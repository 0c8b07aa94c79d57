"""Which government a public body belongs to. Only a CNPJ says so: never a name, and never a location."""

ENTES, RECIPIENTS = "atlas_entes", "atlas_transferencias_recebedores"
BUYERS = ("atlas_contratos", "atlas_contratacoes")


def bodies_sql(*buyers: str) -> str:
    """SQL for `raiz, ente_codigo`. SICONFI's list prevails, and a root claimed by two governments has none.

    Funds and autarchies are not in that list. They are known from the transfers that they received and,
    with `buyers`, from PNCP, where a consortium appears as if it belonged to the town it sits in.
    """
    bought = "".join(
        f""" UNION ALL SELECT orgao_cnpj, ente_codigo, 2
        FROM (SELECT DISTINCT orgao_cnpj, orgao_nome, ente_codigo FROM {table})
        WHERE coalesce(strip_accents(lower(orgao_nome)), '') NOT LIKE '%consorcio%'"""
        for table in buyers
    )
    return f"""SELECT raiz, min(ente) AS ente_codigo FROM (
        SELECT left(cnpj, 8) AS raiz, ente FROM (
            SELECT cnpj, codigo_ibge, 1 FROM {ENTES} UNION ALL SELECT cnpj, ente_codigo, 2 FROM {RECIPIENTS}{bought}
        ) known (cnpj, ente, ordem) WHERE length(cnpj) = 14 AND ente IS NOT NULL
        QUALIFY ordem = min(ordem) OVER (PARTITION BY left(cnpj, 8))
    ) GROUP BY raiz HAVING count(DISTINCT ente) = 1"""
