"""How callers keep reaching apps that live on either cluster."""

from __future__ import annotations

from dataclasses import dataclass

from .schema import NAMES, option


@dataclass(frozen=True)
class TrafficSettings:
    front_door_moved: tuple[str, ...] = option((), NAMES, "Public agents that outside traffic has left.")
