"""Rules about tenders and contracts."""
