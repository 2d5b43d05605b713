"""Comments, which a shell, YAML and HCL all spell alike."""

from __future__ import annotations

import textwrap


def one_line(text: str) -> str:
    """Unprintable characters become spaces, so a newline in a name cannot end a comment."""
    return "".join(c if c.isprintable() else " " for c in text)


def comment(*paragraphs: str) -> str:
    return "".join(
        f"# {line}\n"
        for text in map(one_line, paragraphs)
        for line in textwrap.wrap(text, 98, break_on_hyphens=False, break_long_words=False)
    )
