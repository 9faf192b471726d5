"""How definitions become manifests."""

from __future__ import annotations

from dataclasses import dataclass

from .schema import PATH, TEXT, option

DEFAULT_PRIORITY_CLASS = "dcos2k8s-migrated"


@dataclass(frozen=True)
class TranslationSettings:
    definitions: str = option("", PATH, "A file or folder of Marathon and Metronome JSON, for `translate`.")
    priority_class_name: str = option(
        DEFAULT_PRIORITY_CLASS, TEXT, "For migrated apps. The collection creates the default, which never preempts."
    )
    default_image: str = option("", TEXT, "For apps that name no image.")
