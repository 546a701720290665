"""Which calibration a graph gets."""

import hashlib
import json
import os
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Literal

from langgraph_reflect.checking.calibration import AnyCalibration, Calibration, load_calibration
from langgraph_reflect.checking.stored import Models
from langgraph_reflect.errors import InputError
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.protocol import Grounder, grounder_name
from langgraph_reflect.models.local.chat import LocalVLM
from langgraph_reflect.prompts import Prompts

CalibrationLike = Literal["auto"] | str | os.PathLike[str] | None

NO_MODEL = "none"
_SHIPPED = Path(__file__).parents[1] / "calibrations"


def models_of(chat: Chat | None, grounder: Grounder | None, prompts: Prompts) -> Models:
    local = chat.base if chat and isinstance(chat.base, LocalVLM) else None
    name = chat.name if chat else NO_MODEL
    replaced = sorted(asdict(prompts).items() - asdict(Prompts()).items())
    digest = hashlib.sha256(json.dumps(replaced).encode()).hexdigest()[:16]
    return Models(
        model=os.path.normpath(name) if local else name,
        adapter=os.path.normpath(local.adapter) if local and local.adapter else None,
        grounder=grounder_name(grounder) if grounder else None,
        max_visual_tokens=local.max_visual_tokens if local else None,
        prompts=digest if replaced else None,
    )


def shipped_path(preset: str | None, version: int) -> Path:
    """Version 1 is for the papers' own loops, and version 2 for claims."""
    return _SHIPPED / (f"{preset}.json" if version == 1 else f"{preset}-{version}.json")


def choose_calibration(
    wanted: CalibrationLike, preset: str | None, models: Models, version: int
) -> AnyCalibration | None:
    """`auto` is the preset's own of that version, as long as none of its models was replaced."""
    if wanted is None:
        return None
    if wanted == "auto":
        path = shipped_path(preset, version)
        shipped = load_calibration(path) if path.exists() else None
        return shipped if shipped and not shipped.mismatch(models) else None
    calibration = load_calibration(wanted)
    if mismatch := calibration.mismatch(models):
        raise InputError(f"cannot use the calibration {wanted}: {mismatch}")
    return calibration


def fields_calibration() -> Calibration:
    """For what `text` finds on a record by a strong model, whichever model that is."""
    return _shipped(shipped_path("fields", 2))


@cache
def _shipped(path: Path) -> Calibration:
    calibration = load_calibration(path)
    assert isinstance(calibration, Calibration)
    return calibration


def strong_calibrations(preset: str | None, models: Models) -> tuple[Calibration, ...]:
    """For drafts that a preset's backbone did not write: with that backbone's help, and without."""
    paths = (shipped_path(name, 2) for name in (f"strong-{preset}", "strong"))
    shipped = (_shipped(path) for path in paths if path.exists())
    alone = Models(model=NO_MODEL, grounder=models.grounder)
    return tuple(each for each in shipped if each.made_for in (models, alone))
