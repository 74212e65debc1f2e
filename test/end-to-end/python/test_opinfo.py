"""A seeded sample of PyTorch's own operator tests, and the table of operators against the docs."""

import itertools
import random
import re

import pytest
from pytorch_models import Function, tilec, torch

from programs import ROOT, table_rows

pytest.importorskip("expecttest", reason="PyTorch's operator tests import it")
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

from tilec.importer.aten import table
from tilec.importer.aten.decompose import definition_of

# Uninitialised results, tests of PyTorch itself, and numerical libraries that models do not use.
SKIPPED = re.compile(
    r"(new_)?empty|resize|jiterator|(linalg|special|fft|sparse)\.(?!vector_norm|cross|vecdot)"
    r"|(.*_)?(svd|qr|lu|cholesky|solve|lowrank)|ormqr|geqrf|pinverse|logdet|matrix_exp|.*gamma"
    r"|histogram|_segment|i0|i?stft|norm.nuc|.*linear_cross_entropy"
)
# PyTorch promises nothing about which of equal elements these name.
TIES = {"topk", "sort", "kthvalue", "median", "nanmedian", "mode"}
# One operator in this many is tried in each type.
EVERY = {torch.float32: 1, torch.float16: 6, torch.int64: 6, torch.bool: 6}
# Compiling takes about as long for many small operators as for one.
BATCH = 24


class Sample:
    """One call, with its tensors as inputs and all else fixed."""

    def __init__(self, op, dtype):
        torch.manual_seed(0)
        samples = list(itertools.islice(op.sample_inputs("cpu", dtype, set_seed=False), 40))
        sample = random.Random(op.full_name).choice(samples)
        self.op, self.has_ties = op, op.name in TIES and dtype != torch.float32
        self.leaves, self.spec = pytree.tree_flatten(((sample.input, *sample.args), sample.kwargs))
        self.inputs = [leaf for leaf in self.leaves if torch.is_tensor(leaf)]

    def __call__(self, *tensors):
        rest = (tensor.clone() for tensor in tensors)
        leaves = [next(rest) if torch.is_tensor(leaf) else leaf for leaf in self.leaves]
        args, kwargs = pytree.tree_unflatten(leaves, self.spec)
        results = list(filter(torch.is_tensor, pytree.tree_leaves(self.op.op(*args, **kwargs))))
        return results[:1] if self.has_ties else results


def usable_sample(op, dtype):
    """One that PyTorch runs and exports, with fixed shapes and real, dense tensors."""
    try:
        sample = Sample(op, dtype)
        sample.want = sample(*sample.inputs)
        program = torch.export.export(Function(sample.__call__), tuple(sample.inputs))
    except Exception:
        return None
    tags = [tag for node in program.graph.nodes for tag in getattr(node.target, "tags", ())]
    tensors = [*sample.inputs, *sample.want]
    is_plain = all(x.layout == torch.strided and not x.is_complex() for x in tensors)
    saturates = any(x.dtype == torch.float16 and x.isinf().any() for x in sample.want)
    is_fixed = not program.range_constraints and torch.Tag.nondeterministic_seeded not in tags
    return sample if sample.inputs and is_plain and is_fixed and not saturates else None


def batches():
    for dtype, every in EVERY.items():
        ops = [op for op in op_db if op.supports_dtype(dtype, "cpu")]
        ops = [op for op in ops if not SKIPPED.match(op.full_name)][::every]
        for first in range(0, len(ops), BATCH):
            yield pytest.param(dtype, ops[first : first + BATCH], id=f"{dtype}-{ops[first].name}")


def is_refused_by_the_table(sample):
    try:
        tilec.compile(Function(sample.__call__), tuple(sample.inputs), emit="graph")
    except tilec.Error as error:
        return any(reason in str(error) for reason in [*table.REFUSED, "need f64"])
    return False


def run_together(samples):
    def each(inputs):
        return [sample(*own) for sample, own in zip(samples, inputs, strict=True)]

    inputs = [sample.inputs for sample in samples]
    return tilec.compile(Function(each), (inputs,), tiles=8, check=True)(inputs)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype, ops", batches())
def test_operators_agree_with_pytorch(dtype, ops):
    samples = [sample for op in ops if (sample := usable_sample(op, dtype))]
    try:
        results = run_together(samples)
    except tilec.Error:
        kept = [sample for sample in samples if not is_refused_by_the_table(sample)]
        assert len(samples) - len(kept) <= 3
        samples, results = kept, run_together(kept)
    for sample, own in zip(samples, results, strict=True):
        for got, want in zip(own, sample.want, strict=True):
            tolerance = 3e-2 if want.dtype in (torch.float16, torch.bfloat16) else 1e-3
            tolerance *= want.is_floating_point()
            name = sample.op.full_name
            torch.testing.assert_close(
                *(got, want),
                rtol=tolerance,
                atol=tolerance / 3,
                equal_nan=True,
                check_dtype=False,
                msg=lambda text, name=name: f"{name}: {text}",
            )


def test_every_core_operator_is_in_the_table_or_has_a_decomposition():
    names = (name.split("::") for name in torch._C._dispatch_get_all_op_names())
    for name, _, overload in (name.partition(".") for space, name in names if space == "aten"):
        op = getattr(getattr(torch.ops.aten, name), overload or "default")
        is_listed = str(op) in table.LOWERINGS or name in (*table.REASONS, "_local_scalar_dense")
        assert torch.Tag.core not in op.tags or is_listed or definition_of(op)


def test_the_docs_list_what_the_table_refuses():
    rows = table_rows(table.REFUSED)
    assert rows in (ROOT / "docs" / "pytorch.md").read_text(), rows
