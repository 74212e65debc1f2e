"""A seeded sample of ONNX's own tests, and the table of operators against the tests and docs."""

import functools
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from programs import ROOT, table_rows

pytest.importorskip("tilec._simulator", reason="this build has no Python package")
onnx, _ = map(pytest.importorskip, ("onnx", "onnxruntime"))
import tilec
from onnx_cases import CASES
from onnx_models import assert_gives, compiled
from tilec.importer.onnx.interpreter import name_of, nodes_within
from tilec.importer.onnx.operators import OPERATORS
from tilec.importer.onnx.table import REFUSED

NODE_TESTS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"
# The machine's types, as ONNX numbers them.
TYPES = {*range(1, 8), *range(9, 14)}
# These take their sizes from floats, from int32, or from their first operand.
SIZED_OTHERWISE = re.compile("Resize|OneHot|Cum|Range|Window|MelWeight|ConstantOfShape|Loop")
# The reasons for which a form of an operator in the table may be refused.
DELIBERATE = re.compile("runtimes disagree|training|output_shape|mode='max'|opset 8")


def is_plain(model):
    ports = (*model.graph.input, *model.graph.output)
    return all(port.type.tensor_type.elem_type in TYPES for port in ports)


@functools.cache
def standard_tests():
    """By operator, the folders of the tests that have nothing else."""
    tests = defaultdict(list)
    for folder in sorted(NODE_TESTS.iterdir()):
        if "_expanded" not in folder.name:
            model = onnx.load(folder / "model.onnx")
            if len(model.graph.node) == 1 and is_plain(model):
                tests[name_of(model.graph.node[0])].append(folder)
    return tests


def read_test(folder, op):
    """Operands that give sizes become constants, as they are in a real model."""

    def arrays(stem, ports):
        files = (folder / "test_data_set_0" / f"{stem}_{i}.pb" for i in range(len(ports)))
        return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]

    model, inputs = onnx.load(folder / "model.onnx"), []
    graph = model.graph
    for i, (port, x) in enumerate(
        zip(list(graph.input), arrays("input", graph.input), strict=True)
    ):
        is_short = x.ndim <= 1 and x.size <= 16
        if is_short and (SIZED_OTHERWISE.search(op) or (i > 0 and x.dtype == np.int64)):
            graph.initializer.append(onnx.numpy_helper.from_array(x, port.name))
        else:
            inputs.append(x)
    return model, inputs, arrays("output", graph.output)


@pytest.mark.filterwarnings("ignore:.*f64")
@pytest.mark.parametrize("op", sorted(OPERATORS.keys() & standard_tests().keys()))
def test_an_operator_passes_one_of_its_standard_tests(tmp_path, op):
    folders = standard_tests()[op]
    for folder in random.Random(op).sample(folders, len(folders)):
        model, inputs, expected = read_test(folder, op)
        try:
            program = compiled(tmp_path, model, inputs)
        except tilec.Error as error:
            assert DELIBERATE.search(str(error)), f"{folder.name}: {error}"
            continue
        return assert_gives(program, inputs, expected, tolerance=1e-3)
    return pytest.fail("every form is refused")


def test_each_operator_of_the_table_is_tested():
    own = {name_of(node) for model, _ in CASES.values() for node in nodes_within(model.graph.node)}
    assert OPERATORS.keys() - standard_tests().keys() - own == set()


def test_each_operator_of_the_standard_is_in_the_table():
    schemas = onnx.defs.get_all_schemas()
    standard = {schema.name for schema in schemas if not (schema.domain or schema.deprecated)}
    assert standard - OPERATORS.keys() <= set(" ".join(REFUSED.values()).split())


def test_the_docs_list_what_the_table_refuses():
    assert table_rows(REFUSED) in (ROOT / "docs" / "onnx.md").read_text(), table_rows(REFUSED)
