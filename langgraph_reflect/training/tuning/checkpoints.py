"""Checkpoints that hold all of a trainee, and that a crash cannot leave half true."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import TrainerCallback

from langgraph_reflect.errors import describe
from langgraph_reflect.files import make_folder
from langgraph_reflect.training.tuning.trainee import Trainee

_WHOLE = "whole"


class Checkpointing:
    """For a transformers `Trainer`, which knows of no fusion module or manifest."""

    trainee: Trainee

    def _save(self, output_dir: str, state_dict: Any = None) -> None:
        make_folder(Path(output_dir))
        self.trainee.save(Path(output_dir))

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        try:
            super()._save_checkpoint(*args, **kwargs)  # type: ignore[misc]
        except (RuntimeError, SafetensorError) as error:  # torch's says only "unexpected pos"
            cause = f"perhaps because the disk is full: {describe(error)}"
            raise OSError(f"cannot write a checkpoint, {cause}") from error

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        self.trainee.load(Path(resume_from_checkpoint))

    def create_model_card(self, *_: Any, **__: Any) -> None:
        pass


class MarkWhole(TrainerCallback):  # type: ignore[misc]
    def __init__(self, accelerator: Any) -> None:
        self._accelerator = accelerator

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._accelerator.wait_for_everyone()
        if args.should_save:
            (Path(args.output_dir) / f"checkpoint-{state.global_step}" / _WHOLE).touch()


def last_whole(folder: Path) -> str | None:
    whole = [mark.parent for mark in folder.glob(f"checkpoint-*/{_WHOLE}")]
    last = max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
    return None if last is None else str(last)
