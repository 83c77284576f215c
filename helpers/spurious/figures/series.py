"""Group a plot's marks into series, and give each series a style that no other there has."""

from collections.abc import Sequence
from typing import NamedTuple

from spurious.figures.marks import Band, Guide, Heatmap, Line, Mark, Points
from spurious.figures.style import STYLES, Style, spare_styles

Drawn = Line | Points | Band | Guide


class Series(NamedTuple):
    """Marks that share an entry in the legend, a name in read-outs, and a style."""

    name: str
    role: str
    style: Style


def series_of(marks: Sequence[Mark]) -> list[Series]:
    """Each mark's series. A mark without a label belongs to the first labelled one of its role."""
    drawn = [mark for mark in marks if not isinstance(mark, Heatmap)]
    names: dict[str, str] = {}
    for mark in drawn:
        if mark.label and not isinstance(mark, Guide):
            names.setdefault(mark.role, mark.label)

    def key(mark: Drawn) -> tuple[str, str]:
        if mark.label or isinstance(mark, Guide):
            return mark.label, mark.role
        return names.get(mark.role, ""), mark.role

    members: dict[tuple[str, str], list[Drawn]] = {}
    for mark in drawn:
        members.setdefault(key(mark), []).append(mark)
    styles = _choose_styles(members)
    return [
        Series(mark.label, "", STYLES["neutral"])
        if isinstance(mark, Heatmap)
        else Series(*key(mark), styles[key(mark)])
        for mark in marks
    ]


def _choose_styles(members: dict[tuple[str, str], list[Drawn]]) -> dict[tuple[str, str], Style]:
    """A role keeps the book's style unless another series has taken it. The rest get spare ones."""
    styles: dict[tuple[str, str], Style] = {}
    taken: set[tuple[str, str]] = set()
    for (name, role), marks in members.items():
        if role not in STYLES:
            continue
        looks = _looks(marks, STYLES[role]) if name else set()
        if not looks & taken:
            styles[name, role] = STYLES[role]
            taken |= looks
    for (name, role), marks in members.items():
        if (name, role) not in styles:
            spares = spare_styles(role)
            free = [style for style in spares if not _looks(marks, style) & taken] or spares
            styles[name, role] = min(free, key=lambda s: _likeness(s, list(styles.values())))
            taken |= _looks(marks, styles[name, role])
    return styles


def _looks(marks: list[Drawn], style: Style) -> set[tuple[str, str]]:
    """What a reader sees of a style: its colour, with a line's dash or a point's symbol."""
    patterns = {Line: style.dash, Guide: style.dash, Points: style.symbol}
    return {(style.colour, patterns.get(type(mark), "area")) for mark in marks}


def _likeness(style: Style, others: list[Style]) -> tuple[int, int]:
    """How many of the others share its colour, and then its dash or its symbol."""
    return (
        sum(style.colour == other.colour for other in others),
        sum((style.dash == other.dash) + (style.symbol == other.symbol) for other in others),
    )
