"""Rules of the Lei de Responsabilidade Fiscal, over SICONFI reports."""
