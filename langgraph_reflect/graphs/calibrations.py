"""Which calibration a graph gets."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from langgraph_reflect.checking.v1.calibration import Calibration, Models
from langgraph_reflect.errors import InputError
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.protocol import Grounder, grounder_name
from langgraph_reflect.models.local.chat import LocalVLM
from langgraph_reflect.prompts import Prompts

CalibrationLike = Literal["auto"] | str | os.PathLike[str] | None

_SHIPPED = Path(__file__).parents[1] / "calibrations"


def models_of(chat: Chat, grounder: Grounder | None, prompts: Prompts) -> Models:
    local = chat.base if isinstance(chat.base, LocalVLM) else None
    replaced = sorted(asdict(prompts).items() - asdict(Prompts()).items())
    digest = hashlib.sha256(json.dumps(replaced).encode()).hexdigest()[:16]
    return Models(
        model=os.path.normpath(chat.name) if local else chat.name,
        adapter=os.path.normpath(local.adapter) if local and local.adapter else None,
        grounder=grounder_name(grounder) if grounder else None,
        max_visual_tokens=local.max_visual_tokens if local else None,
        prompts=digest if replaced else None,
    )


def choose_calibration(
    wanted: CalibrationLike, preset: str | None, models: Models
) -> Calibration | None:
    """`auto` is the preset's own, as long as none of the preset's models was replaced."""
    if wanted is None:
        return None
    if wanted == "auto":
        path = _SHIPPED / f"{preset}.json"
        shipped = Calibration.load(path) if path.exists() else None
        return shipped if shipped and not shipped.mismatch(models) else None
    calibration = Calibration.load(wanted)
    if mismatch := calibration.mismatch(models):
        raise InputError(f"cannot use the calibration {wanted}: {mismatch}")
    return calibration
