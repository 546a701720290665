"""Switches off what dependencies would report to their makers, as it is imported.

They read these variables as they load, so the package imports this module before any other.
Child processes inherit them. A variable that the user has set is left as it is.
"""

import os
import sys

OFF_SWITCHES = (
    "ORT_DISABLE_TELEMETRY",  # onnxruntime's events and device id
    "HF_HUB_DISABLE_TELEMETRY",  # huggingface_hub's, hf_xet's, transformers' and TRL's
    "DISABLE_SAFETENSORS_CONVERSION",  # transformers would ask a bot to convert a .bin checkpoint
)


def _switch_off() -> None:
    unset = [name for name in OFF_SWITCHES if not os.environ.get(name)]
    os.environ.update(dict.fromkeys(unset, "1"))
    # These may have been loaded first, and have read the variables already.
    if "ORT_DISABLE_TELEMETRY" in unset and (runtime := sys.modules.get("onnxruntime")):
        runtime.disable_telemetry_events()
    if "HF_HUB_DISABLE_TELEMETRY" in unset and (
        hub := sys.modules.get("huggingface_hub.constants")
    ):
        vars(hub)["HF_HUB_DISABLE_TELEMETRY"] = True


_switch_off()
