"""Signs that an audit's columns are not what they were taken for."""

import numpy as np
import pandas as pd

from spurious.metrics import exact_interval
from spurious.tabular.cells import BLANKS, Coded, meaning, to_text

MANY = 20  # different numbers, above which a column may be a measurement
FAR_BELOW = 0.8  # of the accuracy of guessing


def check_label(label: Coded, name: str, predicted: pd.DataFrame) -> None:
    """Fractions can be classes, as half stars are, if the model predicts them too."""
    if not (len(label.names) > 2 and _has_fractions(label)):
        return
    if len(label.names) <= MANY:
        if predicted.shape[1] > 1:
            return
        guesses = set(map(meaning, to_text(predicted.iloc[:, 0]).unique()[: 10 * MANY]))
        if 2 * len(guesses.intersection(label.meanings)) > len(label.names):
            return
    raise ValueError(f"{name} is continuous, {_range(label)}. Round it to classes first")


def check_attribute(column: Coded, name: str) -> None:
    is_nearly_unique = 2 * len(column.names) > len(column.codes) and _is_numeric(column)
    if len(column.names) > MANY and (_has_fractions(column) or is_nearly_unique):
        raise ValueError(f"{name} is continuous, {_range(column)}. Cut it into a few ranges first")


def of_predictions(label: np.ndarray, guess: np.ndarray, names: list[str]) -> list[str]:
    """Warnings, from each used row's class and predicted class."""
    present, found = np.unique(label), []
    unused = [names[i] for i in np.setdiff1d(present, guess)]
    if len(present) > 1 and guess[0] >= 0 and (guess == guess[0]).all():
        found.append(
            f"One class, {names[guess[0]]}, is always predicted, and {', '.join(unused[:6])} is "
            "never predicted. Is the column a confidence, or is the threshold wrong?"
        )
    elif unused:
        found.append(
            f"The class {', '.join(unused[:6])} is never predicted. If it is another spelling, or "
            "marks rows without a label, write --map OLD=NEW, with nothing as NEW for the latter."
        )
    right, chance = int(np.sum(label == guess)), 1 / len(present)
    is_low = right < FAR_BELOW * chance * len(label) and len(present) > 1
    if is_low and exact_interval(right, len(label))[1] < chance:
        found.append(
            f"The accuracy is far below the {chance:.0%} of guessing. Check that the classes are "
            "not swapped, by --positive or by their codes."
        )
    return found


def _is_numeric(column: Coded) -> bool:
    return not any(isinstance(value, str) and value not in BLANKS for value in column.meanings)


def _has_fractions(column: Coded) -> bool:
    numbers = (value for value in column.meanings if not isinstance(value, str))
    return _is_numeric(column) and any(float(value) % 1 for value in numbers)


def _range(column: Coded) -> str:
    return f"with {len(column.names):,} values from {column.names[0]} to {column.names[-1]}"
