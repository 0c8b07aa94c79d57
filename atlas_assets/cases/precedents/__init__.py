"""Search over the STJ precedents of the latest release."""
