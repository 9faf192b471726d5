from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._errors import InputError
from ..module_utils._facts.gather import gather_with
from ..module_utils._facts.reader import count, read_cluster
from ..module_utils._facts.snapshot import write_snapshot
from ..plugin_utils._action import Call, ControllerAction


class ActionModule(ControllerAction):
    def perform(self, call: Call) -> dict[str, Any]:
        if not call.settings.run.snapshot:
            raise InputError("Name the folder to write, as in -e dcos2k8s_snapshot=./snapshot.")
        folder = Path(call.settings.run.snapshot).expanduser().absolute()
        snapshot = gather_with(call.settings, call.warn)
        counts = count(read_cluster(snapshot))
        changed = write_snapshot(folder, snapshot, call.check_mode)
        content = ", ".join(f"{number:,} {noun if number != 1 else noun[:-1]}" for noun, number in counts.items())
        call.say(f"{'Would save' if call.check_mode else 'Saved'} {content} to {folder}")
        files = sorted(f"{stem}.json" for stem in snapshot)
        return {"changed": changed, "path": str(folder), "files": files, "counts": counts}
