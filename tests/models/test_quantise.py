import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from parakeet_cli.models.onnx import quantise as module
from parakeet_cli.models.onnx.quantise import WeightRange, exact_ranges, quantise
from scripts.make_probes import WORST
from tests.models.chosen_range import WEIGHTS, really_exact_ranges


def test_the_probes_choose_the_widest_range_that_is_exact_on_this_cpu():
    assert exact_ranges() == really_exact_ranges()


@pytest.mark.parametrize("limit", [WeightRange.PAIRED, WeightRange.HALF])
def test_the_narrow_ranges_cannot_saturate_a_16_bit_sum(limit):
    integers, scale = quantise(WEIGHTS, limit)
    assert 255 * np.abs(integers[::2].astype(int) + integers[1::2]).max() <= 32767
    assert (np.abs(integers * scale - WEIGHTS) <= scale * 0.501).all()


def test_a_cpu_that_saturates_is_not_given_the_full_range(monkeypatch):
    class Saturating:
        def __init__(self, graph, runtime):
            model = onnx.load(graph)
            self.weights = numpy_helper.to_array(model.graph.initializer[0])
            self.inputs, self.metadata = {"x": [1, 64]}, {entry.key: entry.value for entry in model.metadata_props}

        def run(self, outputs, feed):
            pairs = 255 * (self.weights[::2].astype(int) + self.weights[1::2])
            return [pairs.clip(-32768, 32767).sum(axis=0)]

    monkeypatch.setattr(module, "OnnxSession", Saturating)
    assert exact_ranges.__wrapped__() == (WeightRange.PAIRED, WeightRange.HALF)


@pytest.mark.parametrize("limit", [WeightRange.FULL, WeightRange.PAIRED])
def test_a_probe_has_the_worst_weights_as_constants_as_the_model_does(limit):
    integers = quantise(WORST, limit)[0]
    graph = onnx.load(module.probe_path(limit)).graph
    assert [(node.op_type, node.input) for node in graph.node] == [("DynamicQuantizeMatMul", list("xws"))]
    assert [value.name for value in graph.input] == ["x"]
    assert np.array_equal(numpy_helper.to_array(graph.initializer[0]), integers)
