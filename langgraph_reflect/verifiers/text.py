"""`text`: whether a value is printed in the picture, and beside the right label, by OCR."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.errors import InputError, require_extra
from langgraph_reflect.report.claims import TEXT
from langgraph_reflect.verifiers.protocol import Scene

if TYPE_CHECKING:
    from langgraph_reflect.documents.reader import Reader


@dataclass(frozen=True)
class Text:
    """The `text` verifier. It needs the `ocr` extra.

    Args:
        recogniser: One of rapidocr's ONNX recognition models, for a script that the default lacks.
    """

    name: ClassVar[str] = TEXT
    recogniser: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        require_extra("ocr", "rapidocr", "onnxruntime")
        if self.recogniser and not os.path.isfile(self.recogniser):  # noqa: PTH113
            raise InputError(f"{self.recogniser}: there is no such recogniser file")

    @property
    def reader(self) -> "Reader":
        from langgraph_reflect.documents.reader import reader_for

        return reader_for(os.fspath(self.recogniser) if self.recogniser else None)

    def verify(self, claims: list[Claim], scene: Scene) -> Iterator[Finding]:
        from langgraph_reflect.documents.fields import findings_in_print

        return findings_in_print(claims, scene.pictures, self.reader)
