"""The best possible reference for environment inference."""

from spurious.learn.methods.erm import ERM


class Oracle(ERM):
    """It is told each row's attribute, and learns to predict that."""

    predicts_attribute = True
