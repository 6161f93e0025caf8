import numpy as np
import pytest
from onnx import TensorProto, helper

from parakeet_cli.models import quantise as module
from parakeet_cli.models.quantise import WeightRange, exact_ranges, is_exact, quantise

WEIGHTS = np.random.default_rng(0).uniform(-1, 1, (1024, 256)).astype(np.float32)


def test_products_do_not_saturate_on_this_cpu():
    for limit in exact_ranges():
        assert is_exact(quantise(WEIGHTS, limit)[0])


@pytest.mark.parametrize("limit", [WeightRange.PAIRED, WeightRange.HALF])
def test_the_narrow_ranges_cannot_saturate_a_16_bit_sum(limit):
    integers, scale = quantise(WEIGHTS, limit)
    assert 255 * np.abs(integers[::2].astype(int) + integers[1::2]).max() <= 32767
    assert (np.abs(integers * scale - WEIGHTS) <= scale * 0.501).all()


def test_a_cpu_that_saturates_is_not_given_the_full_range(monkeypatch):
    class Saturating:
        def __init__(self, *_):
            pass

        def run(self, outputs, feed):
            pairs = 255 * (feed["w"][::2].astype(int) + feed["w"][1::2])
            return [pairs.clip(-32768, 32767).sum(axis=0)]

    monkeypatch.setattr(module, "OnnxSession", Saturating)
    assert exact_ranges.__wrapped__() == (WeightRange.PAIRED, WeightRange.HALF)


def test_the_stored_probe_is_this_graph():
    kinds = dict(zip("xwszy", [TensorProto.FLOAT, TensorProto.INT8] * 2 + [TensorProto.FLOAT], strict=True))
    values = [helper.make_tensor_value_info(name, kind, None) for name, kind in kinds.items()]
    node = helper.make_node("DynamicQuantizeMatMul", list("xwsz"), ["y"], domain="com.microsoft")
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(helper.make_graph([node], "probe", values[:4], values[4:]), opset_imports=opsets)
    model.ir_version = 9
    assert model.SerializeToString() == module.PROBE
