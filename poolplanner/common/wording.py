"""The engine's sentences on a page."""

import re
from datetime import datetime

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


@register.filter
def with_code(text: str) -> SafeString:
    """What stands between backticks is a command or a field."""
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


def moment(when: datetime) -> str:
    """To the second, which tells one run or version from the next."""
    return f"{when:%-d %b %Y, %H:%M:%S %Z}"
