"""Executions: their states, steps, reviews and artifacts."""
