"""Issued working papers, as a table."""

from atlas_assets.lake.schema.reports import reports
from atlas_assets.publish.status import from_catalog

REPORTS = from_catalog("atlas_reports", "One working paper that was issued, with its release and its hash", reports)
