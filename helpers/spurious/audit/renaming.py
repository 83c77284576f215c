"""Write labels and predictions in the same terms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from spurious.audit.rows import Rows
from spurious.tabular.cells import meaning, to_text

MAX_NAMES = 10_000  # a column with more values holds scores


def renamed(rows: Rows, mapping: Mapping[Any, Any] | Sequence[str]) -> tuple[Rows, list[str]]:
    """From a mapping, or from texts OLD=NEW; and a note of what was done.

    It renames predictions. A name that only labels have, and that is no NEW, is renamed there.
    """
    column = rows.predicted.columns[0]
    has_classes = rows.predicted.shape[1] == 1 and rows.predicted[column].nunique() <= MAX_NAMES
    predicted = _meanings(rows.predicted[column]) if has_classes else set()
    labels = _meanings(rows.labels)
    if isinstance(mapping, Mapping):
        pairs = {str(old): "" if new is None else str(new) for old, new in mapping.items()}
    else:
        pairs = dict(_pair(text, predicted | labels) for text in mapping)
    targets = set(map(meaning, pairs.values()))
    of_predictions = {old: new for old, new in pairs.items() if meaning(old) in predicted}
    of_labels = {k: new for k, new in pairs.items() if meaning(k) in labels - predicted - targets}
    if not (of_predictions or of_labels):
        raise ValueError(
            f"no label or prediction is {' or '.join(pairs)}, so --map changes nothing"
        )
    notes = [
        f"In {name}, "
        + ", ".join(f"{k} is read as {v or 'missing'}" for k, v in done.items())
        + "."
        for name, done in ((column, of_predictions), (rows.labels.name, of_labels))
        if done
    ]
    if of_predictions:
        predictions = _apply(rows.predicted[column], of_predictions).to_frame(column)
        rows = replace(rows, predicted=predictions, classes=list(of_predictions.values()))
    return replace(rows, labels=_apply(rows.labels, of_labels)), notes


def _meanings(values: pd.Series) -> set[Any]:
    return set(map(meaning, to_text(values).unique()))


def _pair(text: str, present: set[Any]) -> tuple[str, str]:
    """A name may hold an = itself, as <=50K does."""
    ways = [(text[:i].strip(), text[i + 1 :].strip()) for i, c in enumerate(text) if i and c == "="]
    if not ways:
        raise ValueError(f"{text!r} must have the form OLD=NEW")
    return next((way for way in reversed(ways) if meaning(way[0]) in present), ways[0])


def _apply(values: pd.Series, pairs: dict[str, str]) -> pd.Series:
    text, new = to_text(values), {meaning(old): new for old, new in pairs.items()}
    return text.map({value: new.get(meaning(value), value) for value in text.unique()})
