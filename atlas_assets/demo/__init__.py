"""The fictional sample, and the local server that plays the sources in their own wire formats."""
