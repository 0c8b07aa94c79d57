"""Indicators computed into `atlas_observations`, beside those that IBGE publishes."""
