"""Opens a .pt2 file, without the libraries whose classes nest its inputs and results."""

import contextlib
import json
import logging
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from tilec.errors import Error
from tilec.importer.traces import summary


@dataclass
class Record:
    """Stands for a class that this process has not met, such as an output of `transformers`."""

    parts: list[Any]
    # What the class saved beside its parts. Most save their names.
    context: Any

    def keyed(self) -> list[tuple[Any, Any]]:
        names = self.context
        with contextlib.suppress(TypeError, ValueError):
            names = json.loads(names)
        # A dataclass lists the fields that it has, and then those that are None.
        if isinstance(names, list) and names and isinstance(names[0], list):
            names = names[0]
        is_named = isinstance(names, list) and len(names) == len(self.parts)
        keys = map(str, names) if is_named else range(len(self.parts))
        return list(zip(map(pytree.MappingKey, keys), self.parts, strict=True))


pytree.register_pytree_node(
    Record,
    lambda record: (record.parts, record.context),
    lambda parts, context: Record(list(parts), context),
    serialized_type_name="tilec.Record",
    to_dumpable_context=lambda context: context,
    from_dumpable_context=lambda context: context,
    flatten_with_keys_fn=lambda record: (record.keyed(), record.context),
)


class AnyClass(dict[str, type]):
    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> type:
        return Record


@contextlib.contextmanager
def unknown_classes_as_records() -> Iterator[None]:
    classes = AnyClass(pytree.SERIALIZED_TYPE_TO_PYTHON_TYPE)
    try:
        with mock.patch.object(pytree, "SERIALIZED_TYPE_TO_PYTHON_TYPE", classes):
            yield
    finally:
        # Unpickling may have imported a library, which registered its classes.
        pytree.SERIALIZED_TYPE_TO_PYTHON_TYPE.update(classes)
        pytree.treespec_loads.cache_clear()


def load(path: Path) -> ExportedProgram:
    if not zipfile.is_zipfile(path):
        raise Error(f"cannot import '{path}': it is not an archive from torch.export.save")
    causes = list[BaseException]()

    def keep_cause(record: logging.LogRecord) -> bool:
        """PyTorch logs the cause with its traceback, and raises an error that points to the log."""
        if record.exc_info and record.exc_info[1]:
            causes.append(record.exc_info[1])
        return False

    log = logging.getLogger("torch.export")
    log.addFilter(keep_cause)
    try:
        with warnings.catch_warnings(action="ignore"), unknown_classes_as_records():
            return torch.export.load(path)
    except Exception as error:
        raise Error(f"cannot import '{path}': {summary([*causes, error][0])}") from error
    finally:
        log.removeFilter(keep_cause)
