"""Transport, pacing, snapshots and the run log: everything between a source and its stored bytes."""
