"""Reads the DC/OS files of a snapshot folder."""

from __future__ import annotations

import gzip
import json
from pathlib import Path
from typing import Any

from .errors import SnapshotError

Snapshot = dict[str, Any]  # each file's content by its name without ".json"
_REQUIRED = ("mesos-state", "marathon-apps")


def read_snapshot(folder: str | Path) -> Snapshot:
    paths = [path for prefix in ("mesos", "marathon", "metronome", "dcos") for path in Path(folder).glob(prefix + "-*")]
    snapshot = {path.name.partition(".")[0]: _read(path) for path in paths if path.name.endswith((".json", ".json.gz"))}
    for name in _REQUIRED:
        if name not in snapshot:
            raise SnapshotError(f"{Path(folder) / name}.json is missing. Make the folder with the snapshot playbook.")
    return snapshot


def _read(path: Path) -> Any:
    try:
        data = path.read_bytes()
        # Given bytes, json tells UTF-8, UTF-16 and UTF-32 apart, with a BOM or without.
        return json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)
    except (OSError, EOFError, ValueError, RecursionError) as error:
        raise SnapshotError(f"{path} is not readable JSON: {error}. Take the snapshot again.") from None
