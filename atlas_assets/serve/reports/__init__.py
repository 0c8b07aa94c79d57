"""An ente's working paper, pinned to a release: findings, what was cleared and what could not be decided."""
