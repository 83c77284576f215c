"""``spurious forecast``."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from spurious.cli.options import AsJson, print_json, split_pair

POINT, GROUPS = "ZETA:ACCURACY", "ZETA:MAJORITY:MINORITY"


def forecast(
    at: Annotated[
        list[str], Option(metavar="ZETA", help="A training ratio to forecast. Repeatable.")
    ],
    point: Annotated[
        list[str] | None,
        Option(metavar=POINT, help="A balanced test accuracy, as in 0.9:0.93. Give two or more."),
    ] = None,
    groups: Annotated[
        str | None,
        Option(
            metavar=GROUPS, help="One model's accuracy on each kind of group, in place of points."
        ),
    ] = None,
    test_rows: Annotated[
        int | None, Option(help="The size of the points' test set. Adds a 90% band.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Forecast balanced test accuracy at other training ratios."""
    from spurious import forecast as model
    from spurious.parsing import share

    if bool(point) == bool(groups) or (groups and test_rows is not None):
        raise ValueError(f"give either --point {POINT} twice or more, or --groups {GROUPS} alone")
    targets = [share("--at", text) for text in at]
    pairs = [split_pair(text, ":", POINT) for text in point or []]
    zetas, accuracies = (
        [share("zeta", z) for z, _ in pairs],
        [share("accuracy", a) for _, a in pairs],
    )
    errors = None if test_rows is None else model.binomial_error(accuracies, test_rows)
    if groups:
        zeta, rest = split_pair(groups, ":", GROUPS)
        measured = [share("accuracy", text) for text in split_pair(rest, ":", GROUPS)]
        result = model.Forecast((model.from_group_accuracies(share("zeta", zeta), *measured),))
    else:
        result = model.fit(zetas, accuracies, errors)

    predictions: list[dict[str, Any]] = []
    for target in targets:
        by_fit = [float(fit.predict(target)) for fit in result.fits]
        predictions.append({"zeta": target, "accuracy": by_fit[0], "by_fit": by_fit})
    if errors is not None:
        for row, low, high in zip(
            predictions, *model.band(zetas, accuracies, errors, targets), strict=True
        ):
            row |= {"low": float(low), "high": float(high)}
    if as_json:
        print_json(
            {
                "fits": list(map(asdict, result.fits)),
                "exact": result.exact,
                "predictions": predictions,
            }
        )
        return
    print(result.describe())
    for i, fit in enumerate(result.fits, 1):
        print(f"  fit {i}: m_inv = {fit.m_inv:.4g}, m_spur = {fit.m_spur:.4g}")
    for row in predictions:
        band = f" (90% band: {row['low']:.1%} to {row['high']:.1%})" if "low" in row else ""
        print(f"At zeta = {row['zeta']}: {' or '.join(f'{a:.1%}' for a in row['by_fit'])}{band}")
