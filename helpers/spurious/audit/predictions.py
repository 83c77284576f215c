"""Turn a column of classes, or columns of probabilities, into a predicted class for each row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from spurious.tabular.cells import BLANKS, Coded, encode, meaning, plain, to_numbers

MISSING, UNKNOWN = -1, -2
NO_YES = [{"no", "yes"}, {"n", "y"}, {"negative", "positive"}, {"neg", "pos"}]


class Predicted(NamedTuple):
    """Places among the classes, the label without its missing values, and what we assumed."""

    codes: np.ndarray
    label: Coded
    notes: list[str]


def without_blanks(column: Coded, kept: Sequence[object] = ()) -> Coded:
    """Among numbers, NA and its like are missing values. Among words they are names."""
    words = {value for value in column.meanings if isinstance(value, str)}
    has_numbers = len(words) < len(column.meanings)
    return column.without(words - set(kept)) if has_numbers and words <= BLANKS else column


def from_column(
    values: pd.Series, name: str, label: Coded, positive: str | None, threshold: float | None
) -> Predicted:
    """Classes, or else the probability of one of two classes."""
    known = set(label.meanings) - BLANKS
    if positive is None and threshold is None and _has_few(values):
        column = encode(values, name)
        others = set(column.meanings) - known - BLANKS
        if not any(map(_is_fraction, others)):
            return _from_classes(column, name, label)
    label = without_blanks(label)
    if len(label.names) != 2:
        raise ValueError(
            f"{name} looks like a probability, which needs two classes, and the labels have "
            f"{len(label.names)}: {_some(label.names)}. Give a column for each class, or the "
            "predicted class"
        )
    scores = to_numbers(values, name)
    if threshold is None and ((scores < 0) | (scores > 1)).any():
        raise ValueError(
            f"{name} runs from {np.nanmin(scores):g} to {np.nanmax(scores):g}, so it is not a "
            "probability. For a score, give --threshold: 0 for logits, or 50 for percent"
        )
    threshold, second = 0.5 if threshold is None else threshold, _positive(name, label, positive)
    codes = np.where(np.isnan(scores), MISSING, np.where(scores >= threshold, second, 1 - second))
    return Predicted(
        codes,
        label,
        [f"A row is predicted as {label.names[second]} where {name} is at least {threshold:g}."],
    )


def from_probabilities(columns: pd.DataFrame, label: Coded) -> Predicted:
    """The class with the highest value. Each column's name must hold the name of its class."""
    places = [_named_class(name, label) for name in columns]
    names = [label.meanings[i] for i in places if i is not None]
    kept = without_blanks(label, names)
    if len(set(names)) != len(names) or set(kept.meanings) - set(names) - BLANKS:
        raise ValueError(
            f"cannot tell which of {_some(list(columns))} goes with which class. Give one column "
            f"for each of {_some(kept.names)}, named like p_{kept.names[0]}"
        )
    codes = np.array(
        [UNKNOWN if i is None else kept.meanings.index(label.meanings[i]) for i in places]
    )
    scores = np.column_stack([to_numbers(columns[name], name) for name in columns])
    notes = [
        f"No row has the class of {name}."
        for name, i in zip(columns, places, strict=True)
        if i is None
    ]
    return Predicted(
        np.where(np.isnan(scores).any(1), MISSING, codes[scores.argmax(1)]), kept, notes
    )


def _from_classes(column: Coded, name: str, label: Coded) -> Predicted:
    label = without_blanks(label, column.meanings if set(label.meanings) - BLANKS != {0, 1} else ())
    column = column.without(BLANKS - set(label.meanings))
    strangers = [
        n
        for n, value in zip(column.names, column.meanings, strict=True)
        if value not in label.meanings
    ]
    if strangers and len(strangers) == len(column.names):
        raise ValueError(
            f"no prediction is one of the labels: {name} holds {_some(strangers)}, "
            f"and the labels are {_some(label.names)}. Write both in the same terms"
        )
    notes = [
        f"{name} holds {_some(strangers)}, which no row has as its label. They count as errors."
    ]
    return Predicted(column.among(label), label, notes if strangers else [])


def _positive(name: str, label: Coded, positive: str | None) -> int:
    if positive is not None:
        if meaning(positive) not in label.meanings:
            raise ValueError(
                f"the positive class must be {' or '.join(label.names)}, not {positive!r}"
            )
        return label.meanings.index(meaning(positive))
    if (named := _named_class(name, label)) is not None:
        return named
    if set(label.meanings) in ({0, 1}, {-1, 1}, *NO_YES):
        return 1
    raise ValueError(
        f"is {name} the probability of {' or of '.join(label.names)}? Say which with --positive"
    )


def _named_class(column: str, label: Coded) -> int | None:
    """The class whose name is the longest ending of the column's, as in p_cat, P(cat) or p1."""
    words = " ".join(re.findall(r"[^\W\d_]+|(?<![^\W_])-\d+|\d+", plain(column).removesuffix(".0")))
    forms = [" ".join(re.findall(r"[^\W\d_]+|^-\d+|\d+", plain(name))) for name in label.names]
    found = [i for i, form in enumerate(forms) if form and f" {words}".endswith(f" {form}")]
    found = found or [i for i, form in enumerate(forms) if form and words.startswith(f"{form} ")]
    return max(found, key=lambda i: len(forms[i]), default=None)


def _has_few(values: pd.Series) -> bool:
    return all(part.nunique() <= 10_000 for part in (values[:20_000], values))  # the head is quick


def _is_fraction(value: object) -> bool:
    return value.endswith("%") if isinstance(value, str) else bool(float(value) % 1)  # type: ignore[arg-type]


def _some(names: Sequence[str]) -> str:
    shown = [name[:40] for name in names[:8]]
    if len(names) > 8:
        shown.append("…")
    return ", ".join(shown)
