"""Reviews and replies, as a table."""

from atlas_assets.lake.schema.reviews import reviews
from atlas_assets.publish.status import from_catalog

REVIEWS = from_catalog("atlas_reviews", "One person's note on a comparison; join by `regra` and `escopo`", reviews)
