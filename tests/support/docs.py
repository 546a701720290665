"""Reading the docs' code."""

import re


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))
