"""Tesseract, in Portuguese. It turns a sideways or upside-down scan by itself."""

import io
import os
import subprocess
from typing import Any

from atlas_assets.cases.errors import TimedOut

HEIGHT = 2340  # pixels: A4 at 200 dpi
NO_OCR = "install Tesseract with Portuguese (Debian: tesseract-ocr-por)"


def tesseract(picture: Any, seconds: float, *output: str) -> str | None:
    """None when Tesseract or its Portuguese model is not installed."""
    picture.save(image := io.BytesIO(), "PPM")
    command = ["tesseract", "stdin", "stdout", "-l", "por", "--psm", "1", "--dpi", "200", *output]
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(command, input=image.getvalue(), capture_output=True, timeout=seconds, env=environment)
    except FileNotFoundError:
        return None
    except subprocess.TimeoutExpired:
        raise TimedOut("time ran out in the OCR") from None
    if b"Failed loading language 'por'" in done.stderr:
        return None
    if done.returncode:
        raise OSError(f"Tesseract ended with status {done.returncode}")
    return done.stdout.decode(errors="replace")
