"""The audit of a model's predictions: accuracy for each pair of a label and an attribute value."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spurious.audit import predictions, summary
from spurious.audit.predictions import MISSING, without_blanks
from spurious.metrics import report_from_counts
from spurious.tabular.cells import BLANKS, Coded, encode, to_text
from spurious.tabular.table import Table, matching, position

MAX_GROUPS = 10_000


def audit(
    table: pd.DataFrame | str | Path | None = None,
    *,
    label: Any = "label",
    prediction: Any = "prediction",
    attribute: Any = "attribute",
    positive: Any = None,
    threshold: float | None = None,
    mix: Mapping[Any, float] | None = None,
    sheet: str | None = None,
) -> dict[str, Any]:
    """A group report, with the correlation ratio, the rows left out, and warnings.

    With a ``table`` (a file or a DataFrame), the arguments name its columns. ``attribute`` may be
    several, and so may ``prediction``, as a probability for each class. Without a table they are
    arrays: several attributes as a mapping, and probabilities as a matrix whose columns follow the
    sorted labels. One column of probabilities is that of the class ``positive``.

    ``mix`` maps groups, as "label:attribute" or as tuples, to their sizes in another population.
    """
    if threshold is not None and not np.isfinite(threshold):
        raise ValueError(f"the threshold must be a finite number, not {threshold}")
    labels, predicted, attributes = (
        _from_arrays(label, prediction, attribute)
        if table is None
        else _from_table(table, label, prediction, attribute, sheet)
    )
    classes = encode(labels, str(labels.name), MAX_GROUPS)
    coded = {
        name: without_blanks(encode(attributes[name], name, MAX_GROUPS)) for name in attributes
    }
    for name, column in ({labels.name: classes} | coded).items():
        if not column.names:
            raise ValueError(f"{name} is empty in every row")
    if (size := len(classes.names) * prod(len(c.names) for c in coded.values())) > MAX_GROUPS:
        raise ValueError(
            f"these labels and attributes make {size:,} groups, and the limit is {MAX_GROUPS:,}. "
            "Audit fewer attributes at a time, or merge rare values"
        )
    if predicted.shape[1] > 1:
        if positive is not None or threshold is not None:
            raise ValueError("positive and threshold are for one column of probabilities")
        guess, classes, notes = predictions.from_probabilities(predicted, classes)
    else:
        positive = None if positive is None else str(positive)
        guess, classes, notes = predictions.from_column(
            predicted.iloc[:, 0], predicted.columns[0], classes, positive, threshold
        )

    columns = {labels.name: classes.codes, ", ".join(predicted): guess} | {
        k: c.codes for k, c in coded.items()
    }
    kept = np.logical_and.reduce(
        [codes != MISSING for codes in (classes.codes, guess, *(c.codes for c in coded.values()))]
    )
    missing = {name: int(n) for name, codes in columns.items() if (n := np.sum(codes == MISSING))}
    if not kept.any():
        raise ValueError(f"every row has a missing value, in {' or '.join(missing)}")
    right = (guess == classes.codes)[kept]
    report = _report(classes, list(coded.values()), kept, right)
    report |= {"rows": len(kept), "rows_used": int(kept.sum()), "rows_missing": int((~kept).sum())}
    report |= {"missing": missing, "attributes": list(coded)}
    if len(coded) > 1:
        report["by_attribute"] = {k: _report(classes, [c], kept, right) for k, c in coded.items()}
    if mix is not None:
        report["mix_accuracy"] = summary.mix_accuracy(report, mix)
    for name, column in ({labels.name: classes} | coded).items():
        if odd := [
            n for n, value in zip(column.names, column.meanings, strict=True) if value in BLANKS
        ]:
            notes.append(
                f"In {name}, {odd[0]} is taken as a name. If it means missing, empty those cells."
            )
    return report | {"warnings": summary.warnings(report), "notes": notes}


def _report(
    classes: Coded, attributes: list[Coded], kept: np.ndarray, right: np.ndarray
) -> dict[str, Any]:
    shape = [len(column.names) for column in (classes, *attributes)]
    cell = np.ravel_multi_index([column.codes[kept] for column in (classes, *attributes)], shape)
    counts, correct = (
        np.bincount(c, minlength=prod(shape)).reshape(shape[0], -1) for c in (cell, cell[right])
    )
    names = list(map(" & ".join, product(*(column.names for column in attributes))))
    return report_from_counts(correct, counts, classes.names, names) | summary.shortcut(
        correct, counts, classes.names, names
    )


def _from_table(
    table: Any, label: Any, prediction: Any, attribute: Any, sheet: str | None
) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame]:
    label, patterns, attributes = str(label), _names(prediction), _names(attribute)
    if not (patterns and attributes):
        raise ValueError("name at least one column of predictions, and one attribute")
    is_frame = isinstance(table, pd.DataFrame)
    file = None if is_frame else Table(table, [label, *patterns, *attributes], sheet)
    columns = file.columns if file else list(map(str, table.columns))
    predicted = matching(columns, patterns)
    names = [label, *predicted, *attributes]
    places = [position(columns, name, file.path if file else "the table") for name in names]
    if len(set(places)) < len(places):
        twice = next(columns[i] for i in places if places.count(i) > 1)
        raise ValueError(
            f"the column {twice} is given twice; label, prediction and attribute must differ"
        )
    if not file:
        frame = table.iloc[:, places].set_axis(names, axis=1).reset_index(drop=True)
    elif len(predicted) > 1:
        frame = file.read([label, *attributes], predicted)
    else:
        frame = file.read(names)
    return frame[label], frame[predicted], frame[attributes]


def _from_arrays(
    label: Any, prediction: Any, attribute: Any
) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame]:
    if any(isinstance(given, str) for given in (label, prediction, attribute)):
        raise ValueError(
            "give a table and its columns' names, or arrays for label, prediction and attribute"
        )
    labels = to_text(label).rename("label")
    named = attribute if isinstance(attribute, Mapping | pd.DataFrame) else {"attribute": attribute}
    attributes = {str(name): to_text(named[name]) for name in named}
    if isinstance(prediction, pd.DataFrame):
        predicted = prediction.rename(columns=str).reset_index(drop=True)
    elif np.ndim(prediction) == 2 and (width := np.shape(prediction)[1]) > 1:
        names = without_blanks(encode(labels, "label")).names
        if width != len(names):
            raise ValueError(
                f"prediction has {width} columns, but the labels have {len(names)} classes"
            )
        predicted = pd.DataFrame(np.asarray(prediction), columns=names)
    else:
        predicted = to_text(
            np.ravel(prediction) if np.ndim(prediction) == 2 else prediction
        ).to_frame("prediction")
    sizes = {"label": len(labels), "prediction": len(predicted)} | {
        k: len(v) for k, v in attributes.items()
    }
    if len(set(sizes.values())) > 1 or not attributes:
        raise ValueError(
            f"label, prediction and attribute need the same number of rows, and have {sizes}"
        )
    return labels, predicted, pd.DataFrame(attributes)


def _names(given: Any) -> Sequence[str]:
    return list(map(str, given)) if isinstance(given, list | tuple) else [str(given)]
