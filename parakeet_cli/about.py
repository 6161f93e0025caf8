"""The package's version, and the places of the files that are shipped with it."""

from pathlib import Path

__version__ = "0.5.0"

# These files are at the top of a checkout, but inside the package in a wheel.
_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "models.toml").exists() else _PACKAGE.parent

REGISTRY = _ROOT / "models.toml"
EXAMPLE = _ROOT / "examples" / "lighthouse.flac"
