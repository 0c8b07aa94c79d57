"""Court cases: from a PROJUDI export to a reviewed analysis. Nothing here enters a release."""
