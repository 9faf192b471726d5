"""What every module of the collection shares.

The modules run inside Ansible's own process, as action plugins. That way a long step can print its progress, and
credentials are never written to a module payload or masked out of results by `no_log`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from ansible.module_utils.common.collections import is_sequence
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils._errors import MigrationError
from ..module_utils._settings.schema import reject_unknown
from ..module_utils._settings.settings import OPTIONS, PREFIX, Settings, read_settings
from ._variables import check_spelling

COLLECTION = Path(__file__).parents[2]
TEMPLATES = COLLECTION / "roles" / "deploy" / "templates"


@dataclass(frozen=True)
class Call:
    """One use of a module."""

    settings: Settings
    arguments: Mapping[str, Any]  # the module's own, as given
    variables: Mapping[str, Any]  # Ansible's, not yet templated
    check_mode: bool
    diff: bool

    @staticmethod
    def say(line: str) -> None:
        # Apps' text may hold terminal escapes.
        Display().display("".join(char if char.isprintable() or char == "\n" else " " for char in line))

    @staticmethod
    def warn(line: str) -> None:
        Display().warning(line)


class ControllerAction(ActionBase):
    """Takes every option as an argument, else from its `dcos2k8s_` variable, else from the environment."""

    ARGUMENTS: ClassVar[tuple[str, ...]] = ()
    _requires_connection = False
    _supports_check_mode = True

    def perform(self, call: Call) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            result = {"changed": False, **self.perform(self._call(task_vars or {}))}
        except MigrationError as error:
            result = {"failed": True, "msg": str(error)}
        # Marks apps' text as text, so that no later task evaluates it as a template.
        return wrap_var(result)

    def _call(self, variables: dict[str, Any]) -> Call:
        arguments = _plain(self._task.args)
        reject_unknown(arguments, [*self.ARGUMENTS, *OPTIONS], f"The module {self._task.action}")
        check_spelling(variables, COLLECTION / "roles", Call.warn)
        given = [name for name in OPTIONS if PREFIX + name in variables and name not in arguments]
        values = {name: _plain(self._templar.template(variables[PREFIX + name])) for name in given}
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        own = {name: value for name, value in arguments.items() if name in self.ARGUMENTS}
        values.update((name, value) for name, value in arguments.items() if name not in own)
        settings = read_settings(values, {**os.environ, **_plain(environment)})
        return Call(settings, own, variables, bool(self._task.check_mode), bool(self._task.diff))


def _plain(value: Any) -> Any:
    """Built-in types in place of Ansible's tagged, lazy and encrypted ones."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if is_sequence(value) and type(value).__name__ != "EncryptedString":
        return [_plain(item) for item in value]
    return "".join(iter(str(value)))
