"""Puts a text into the session's language. A text is known by its English words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Words:
    """A text without one of `translations` stays as it is."""

    translations: Mapping[str, str] = field(default_factory=dict)

    def text(self, english: str, /, **values: object) -> str:
        """With each value in place of its {name}. Braces in a value stay as they are."""
        text = self.translations.get(english, english)
        if not values:
            return text
        return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def placeholders(text: str) -> set[str]:
    """The names in braces."""
    return set(_PLACEHOLDER.findall(text))
