"""Rewrites an exported graph into ops that torch-mlir lowers, and lowers correctly."""

import torch

ACCUMULATIONS = (
    torch.ops.aten.sum,
    torch.ops.aten.prod,
    torch.ops.aten.cumsum,
    torch.ops.aten.mean,
)


def widen_promoted_bytes(graph: torch.fx.Graph) -> None:
    """Where an op promotes a uint8 operand, torch-mlir may extend its sign."""

    def is_bytes(node: torch.fx.Node) -> bool:
        return getattr(node.meta.get("val"), "dtype", None) == torch.uint8

    for node in list(graph.nodes):
        is_pointwise = torch.Tag.pointwise in getattr(node.target, "tags", ())
        accumulates = getattr(node.target, "overloadpacket", None) in ACCUMULATIONS
        if is_bytes(node) or not (is_pointwise or accumulates):
            continue
        for operand in filter(is_bytes, node.all_input_nodes):
            with graph.inserting_before(node):
                cast = torch.ops.aten._to_copy.default
                wide = graph.call_function(cast, (operand,), {"dtype": torch.int16})
            wide.meta = node.meta | {"val": operand.meta["val"].to(torch.int16)}
            wide.meta.pop("tensor_meta", None)
            node.replace_input_with(operand, wide)
