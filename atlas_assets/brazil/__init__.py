"""Brazilian identifiers and spellings: CNPJ, CPF, IBGE codes, money, dates and names."""
