"""Files that stand at the top of a checkout and inside the package in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "models.toml").exists() else _PACKAGE.parent

REGISTRY = _ROOT / "models.toml"
EXAMPLE = _ROOT / "examples" / "lighthouse.flac"
