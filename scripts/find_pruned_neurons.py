"""List the feed-forward neurons that almost never fire, and can be pruned.

    python scripts/find_pruned_neurons.py CHECKPOINT_FOLDER OUT.pruned-neurons.npz MANIFEST...

A neuron's importance is the variance that it adds to its block's output, in the language where that is greatest,
since it may fire for only one. Give clips of every language, and of conversation.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from inner_values import plain_encoder, summarise_inner_values

from parakeet_cli.bench.dataset import read_dataset
from parakeet_cli.models.onnx.graphs.specialise import feed_forward_activations, output_weights

DROPPED_SHARE = 0.0001  # of each block's variance; twenty times this is 3% faster, and costs the rarer languages words
UNITS_AT_A_TIME = 16  # the kernel's columns come in sixteens


def choose(moments: np.ndarray, norms: np.ndarray, share: float = DROPPED_SHARE) -> dict[str, np.ndarray]:
    """Choose the neurons to prune, given the sums of 1, x and x squared [languages, 3, blocks, neurons].

    `norms` has the squared norm of each neuron's output weights: [blocks, neurons].
    """
    counts, sums, squares = moments.swapaxes(0, 1)
    weights = (squares / counts - (sums / counts) ** 2).max(axis=0) * norms
    means = sums.sum(axis=0) / counts.sum(axis=0)
    blocks, units = [], []
    for block, weight in enumerate(weights):
        order = np.argsort(weight)
        count = (np.cumsum(weight[order]) < share * weight.sum()).sum() // UNITS_AT_A_TIME * UNITS_AT_A_TIME
        blocks += [block] * count
        units += sorted(order[:count])
    print(f"{len(units) / weights.size:.1%} of the neurons are pruned")
    return {
        "block_count": np.array(len(weights)),
        "blocks": np.array(blocks, np.uint8),
        "units": np.array(units, np.uint16),
        "means": means[blocks, units].astype(np.float16),
    }


def moments_of(blocks: list[np.ndarray]) -> np.ndarray:
    return np.stack([[(block**power).sum(axis=0) for block in blocks] for power in (0, 1, 2)]).astype(np.float64)


def main(checkpoint: Path, out: Path, *manifests: Path) -> None:
    graph, items, moments = plain_encoder(checkpoint), read_dataset(manifests), defaultdict(float)
    activations = feed_forward_activations(graph)
    norms = np.stack([np.square(output_weights(graph, node)).sum(axis=1) for node in activations])
    summaries = summarise_inner_values(graph, [node.output[0] for node in activations], items, moments_of)
    for item, summary in zip(items, summaries, strict=True):
        moments[item.language] += summary
    np.savez_compressed(out, **choose(np.stack(list(moments.values())), norms))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
