"""Which tokens belong to a script."""

from functools import cache

import numpy as np

from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.text.languages import scripts_in
from parakeet_cli.units import Floats


@cache
def script_mask(vocabulary: Vocabulary, script: str) -> Floats:
    """Added to the token scores, it rules out the letters of other scripts."""
    return np.array([-np.inf if scripts_in(text) - {script} else 0 for text in vocabulary.texts], np.float32)
