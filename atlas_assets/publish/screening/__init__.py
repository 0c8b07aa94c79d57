"""Supplier screening: a list of CNPJs and dates against the sanction registers of one release."""

from atlas_assets.publish.screening.check import screen
from atlas_assets.publish.screening.listing import Layout
from atlas_assets.publish.screening.receipt import Line, Match, Receipt, Verdict
from atlas_assets.publish.screening.writers import FORMATS

__all__ = ["FORMATS", "Layout", "Line", "Match", "Receipt", "Verdict", "screen"]
