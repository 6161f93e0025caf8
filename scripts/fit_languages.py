"""Fit the vectors that detect a recording's language, and steer the encoder to it.

    python scripts/fit_languages.py CHECKPOINT_FOLDER OUT.languages.npz MANIFEST...

Each line of a manifest needs `lang`. A minute or two of clips is enough for a language. English must be there.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from inner_values import plain_encoder, summarise_inner_values

from parakeet_cli.bench.dataset import read_dataset
from parakeet_cli.models.onnx.graphs.specialise import layer_outputs

LANGUAGE_LAYER = 11  # the last layer before the steered ones, so that steering cannot sway the detection
STEERED_LAYERS = range(12, 18)  # earlier ones hold less well, and later ones have already drifted
NUISANCES = 64  # more tell no more languages apart
RIDGE = 4  # times the mean variance, added to each direction's: the clips are few


def fit(clips: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Fit the vectors to the mean output of each layer, for the clips of each language: [clips, layers, width]."""
    codes = sorted(clips)
    means = np.stack([clips[code].mean(axis=0) for code in codes])
    within = np.concatenate([(clips[code] - clips[code].mean(axis=0))[:, LANGUAGE_LAYER] for code in codes])
    _, singular, directions = np.linalg.svd(within, full_matrices=False)
    variances = singular**2 / len(within)
    ridge = RIDGE * variances.sum() / within.shape[1]
    shrink = 1 - np.sqrt(ridge / (variances + ridge))
    english = codes.index("en")
    steering = means - means[english]  # away from English, where the model drifts to
    steering[english] = means[english] - means.mean(axis=0)
    floats = {
        "center": means[:, LANGUAGE_LAYER].mean(axis=0),
        "nuisances": (directions * np.sqrt(shrink)[:, None])[:NUISANCES],
        "means": means[:, LANGUAGE_LAYER],
        "steering": steering[:, STEERED_LAYERS],
    }
    layers = {"language_layer": np.array(LANGUAGE_LAYER), "steered_layers": np.array(STEERED_LAYERS)}
    return {"codes": np.array(codes), **layers} | {name: array.astype(np.float16) for name, array in floats.items()}


def main(checkpoint: Path, out: Path, *manifests: Path) -> None:
    graph, items, clips = plain_encoder(checkpoint), read_dataset(manifests), defaultdict(list)
    outputs = [node.output[0] for node in layer_outputs(graph)]
    summaries = summarise_inner_values(graph, outputs, items, lambda layers: np.mean(layers, axis=1))
    for item, means in zip(items, summaries, strict=True):
        clips[item.language].append(means)
    np.savez_compressed(out, **fit({code: np.stack(means) for code, means in clips.items()}))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
