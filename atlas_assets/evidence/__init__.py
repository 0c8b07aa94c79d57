"""Snapshots become evidence: canonical payloads, URNs, versions and coverage."""
