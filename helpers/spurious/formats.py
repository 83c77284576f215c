"""Write a data frame as text, CSV, Markdown or LaTeX."""

import re

import pandas as pd

FORMATS = ("text", "csv", "markdown", "latex")
_LATEX = str.maketrans(
    {c: "\\" + c for c in "_%&#${}"}
    | {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}", "<": "$<$", ">": "$>$", "|": "$|$"}
)


def render(table: pd.DataFrame, form: str, digits: str = ".2f") -> str:
    if form not in FORMATS:
        raise ValueError(f"unknown format {form!r}. Choose from {', '.join(FORMATS)}")
    if form == "csv":
        return table.map(inert).to_csv(index=False, lineterminator="\n").rstrip("\n")
    head = list(table.columns)
    body = [[_cell(value, digits) for value in row] for row in table.itertuples(index=False)]
    if form == "markdown":
        rows = ([re.sub(r"[|<>*`\[\]\\]|(?<!\w)_|__", r"\\\g<0>", c) for c in row] for row in body)
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
    if form == "latex":
        lines = [" & ".join(c.translate(_LATEX) for c in row) + r" \\" for row in [head, *body]]
        begin = rf"\begin{{tabular}}{{{'l' * len(head)}}}"
        return "\n".join(
            [begin, r"\hline", lines[0], r"\hline", *lines[1:], r"\hline", r"\end{tabular}"]
        )
    widths = [max(map(len, column)) for column in zip(head, *body, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in [head, *body])


def inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    is_risky = isinstance(value, str) and re.match(r"\s*[=+@-]", value)
    return f"'{value}" if is_risky and not re.fullmatch(r"-[\d.]+", str(value)) else value


def _cell(value: object, digits: str) -> str:
    if pd.isna(value):
        return ""
    return format(value, digits) if isinstance(value, float) else str(value)
