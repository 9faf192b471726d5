"""What `dcos2k8s_apps` may say about one app, pod or job."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .schema import FLAG, MAPPING, TEXT, number, option


@dataclass(frozen=True)
class AppSettings:
    priority_class_name: str = option("", TEXT, "Its own priority class.")
    namespace: str = option("", TEXT, "Its namespace.")
    image: str = option("", TEXT, "The image to run, in place of the definition's.")
    skip: bool = option(False, FLAG, "It stays on DC/OS.")
    wave: int = option(0, number(-math.inf, whole=True), "It moves no earlier than every app of a lower wave.")
    daemon: bool = option(False, FLAG, "It runs once on each host, and becomes a DaemonSet.")
    singleton: bool = option(False, FLAG, "Two copies of it must never run.")
    bridge: bool | None = option(None, FLAG, "Keep its DC/OS names working after it moves, or do not.")
    allow_downtime: bool = option(False, FLAG, "It may stop before it starts again, if it cannot run twice.")
    leave_local_data: bool = option(False, FLAG, "What it wrote to host paths, such as logs, need not follow it.")
    patch: Mapping[str, Any] = option({}, MAPPING, "Merged into its workload's manifest.")
