"""The lines of SICONFI's reports that Atlas reads, by annex and `cod_conta`."""

PERSONNEL_ANNEX, DEBT_ANNEX, CREDIT_ANNEX = "RGF-Anexo 01", "RGF-Anexo 02", "RGF-Anexo 04"
BUDGET_ANNEX, SUMMARY_ANNEX = "RREO-Anexo 01", "RREO-Anexo 14"

PERSONNEL = "DespesaComPessoalTotal"
PERSONNEL_RCL = "ReceitaCorrenteLiquidaLimiteLegal"
PERSONNEL_ADJUSTED_RCL = "ReceitaCorrenteLiquidaAjustada"
GROSS_DEBT, NET_DEBT, NET_DEBT_SHARE = "DividaConsolidada", "DividaConsolidadaLiquida", "PercentualDaDCLSobreARCL"
DEBT_RCL, CREDIT_RCL = "RGF2ReceitaCorrenteLiquida", "RGF4ReceitaCorrenteLiquida"
DEBT_ADJUSTED_RCL = "ReceitaCorrenteLiquidaAjustadaParaCalculoDosLimitesDeEndividamento"
CREDIT = "TotalConsideradoParaFinsDaApuracaoDoCumprimentoDoLimiteOperacoesDeCredito"
ANTICIPATION = "OperacoesDeCreditoPorAntecipacaoDaReceitaOrcamentaria"
REVENUE, EXPENSE = "ReceitasExcetoIntraOrcamentarias", "DespesasExcetoIntraOrcamentarias"
HEALTH = "AplicacaoTotalDasDespesasComAcoesEServicosPublicosDeSaude"
EDUCATION = "MinimoAnualDasReceitasDeImpostosNaManutencaoEDesenvolvimentoDoEnsinoDemonstrativoSimplificado"
APPLIED_SHARE = "% Aplicado Até o Bimestre"

# The first years whose limits are measured against an adjusted RCL.
PERSONNEL_ADJUSTED_SINCE, DEBT_ADJUSTED_SINCE = 2017, 2020
# Rows under a consortium's label reuse the ente's codes.
OWN_CELL_SQL = "valor IS NOT NULL AND coalesce(strip_accents(lower(rotulo)), 'padrao') = 'padrao'"

# Finbra exports have labels and no codes. How each label starts, as a glob in lower case with no accents.
LABELS = (
    (PERSONNEL_ANNEX, "despesa total com pessoal - dtp (*) = ", PERSONNEL),
    (PERSONNEL_ANNEX, "receita corrente liquida - rcl", PERSONNEL_RCL),
    (PERSONNEL_ANNEX, "= receita corrente liquida ajustada", PERSONNEL_ADJUSTED_RCL),
    (DEBT_ANNEX, "divida consolidada - dc", GROSS_DEBT),
    (DEBT_ANNEX, "divida consolidada liquida (dcl)", NET_DEBT),
    (DEBT_ANNEX, "% da dcl sobre a rcl (iii", NET_DEBT_SHARE),
    (DEBT_ANNEX, "% da dcl sobre a rcl ajustada (iii", NET_DEBT_SHARE),
    (DEBT_ANNEX, "receita corrente liquida - rcl", DEBT_RCL),
    (DEBT_ANNEX, "receita corrente liquida ajustada", DEBT_ADJUSTED_RCL),
    (DEBT_ANNEX, "= receita corrente liquida ajustada", DEBT_ADJUSTED_RCL),
    (CREDIT_ANNEX, "total considerado para fins da apuracao", CREDIT),
    (CREDIT_ANNEX, "operacoes de credito por antecipacao da receita orcamentaria", ANTICIPATION),
    (CREDIT_ANNEX, "receita corrente liquida - rcl", CREDIT_RCL),
    (CREDIT_ANNEX, "receita corrente liquida ajustada", DEBT_ADJUSTED_RCL),
    (CREDIT_ANNEX, "= receita corrente liquida ajustada", DEBT_ADJUSTED_RCL),
)
CODE_OF_LABEL_SQL = "CASE {} END".format(
    " ".join(
        f"WHEN anexo = '{annex}' AND strip_accents(lower(conta)) GLOB '{label}*' THEN '{code}'"
        for annex, label, code in LABELS
    )
)
