"""IBGE's population as a dataset with one scope a year."""

POPULATION = "ibge_populacao"
