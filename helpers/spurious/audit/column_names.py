"""Which class a column of probabilities is named after."""

import re
from collections.abc import Sequence

from spurious.parsing import plain

# Beside one of these a number is a class, as in p0. Beside any other it may be a fold or a run.
NEUTRAL = {"p", "pr", "prob", "probs", "proba", "probability", "probabilities", "score", "logit"}
NEUTRAL |= {"pred", "predicted", "prediction", "confidence", "class", "label", "target", "y", "of"}
NEUTRAL |= {"is", "="}
NEGATIONS = {"not", "non", "no", "neg", "negative", "without", "anti"}
_WORD = re.compile(r"[^\W\d_]+|(?<![^\W_])-\d+|\d+|[<>=+≤≥]")


def class_among_several(column: str, classes: Sequence[str]) -> int | None:
    """The class whose name ends the column's, or else begins it, as in p_cat, P(cat) or cat_p."""
    return _match(column, classes)[0]


def class_of_single(column: str, classes: Sequence[str]) -> int | None:
    """The same for a column that stands alone, and so must be named plainly."""
    place, before, after = _match(column, classes)
    if place is None or is_negated(column, classes):
        return None
    others = [_words(name) for i, name in enumerate(classes) if i != place]
    if any(other and set(other) <= {*before, *after} for other in others):
        return None  # as in cat_vs_dog
    is_number = _words(classes[place])[0].lstrip("-").isdigit()
    return None if is_number and {*before[-1:], *after[:1]} - NEUTRAL else place


def is_negated(column: str, classes: Sequence[str]) -> bool:
    _, before, after = _match(column, classes)
    return bool(NEGATIONS.intersection([*before, *after]))


def _match(column: str, classes: Sequence[str]) -> tuple[int | None, list[str], list[str]]:
    """The longest name that fits, and the column's words before and after it."""
    words, names = _words(plain(column).removesuffix(".0")), list(map(_words, classes))
    longest_first = sorted(filter(None, names), key=len, reverse=True)
    for name in longest_first:
        if words[-len(name) :] == name and names.count(name) == 1:
            return names.index(name), words[: -len(name)], []
    for name in longest_first:
        if words[: len(name)] == name and names.count(name) == 1:
            return names.index(name), [], words[len(name) :]
    return None, words, []


def _words(text: str) -> list[str]:
    return _WORD.findall(plain(text))
