"""Asks a torch that is already running. Importing it or waking its GPU would take seconds."""

from __future__ import annotations

import re
import sys


def current_amd_arch() -> str | None:
    torch = sys.modules.get("torch")
    try:
        if torch is None or not torch.version.hip or not torch.cuda.is_initialized():
            return None
        target_id = torch.cuda.get_device_properties(torch.cuda.current_device()).gcnArchName
        name: str = target_id.partition(":")[0]
    except Exception:  # Half imported, too old for gcnArchName, or its driver has failed.
        return None
    return name if re.fullmatch(r"gfx[0-9a-z-]+", name) else None
