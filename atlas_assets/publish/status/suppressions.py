"""The suppression ledger as a table. Who applied an order stays with the operator."""

from atlas_assets.lake.schema import research
from atlas_assets.publish.status import from_catalog

TABLES = (
    from_catalog("atlas_suppressions", "One record taken out of every release", research.suppressions, "por"),
    from_catalog("atlas_suppressed_files", "One released file, and the one that replaced it", research.replacements),
)
