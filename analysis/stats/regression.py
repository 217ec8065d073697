"""Least squares with robust errors: HC2 with degrees of freedom for small samples, HC3, or CR1 by cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from math import sqrt
from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS

from analysis.page import Result
from analysis.stats.groups import Floats, t_result

# A column counts as explained by the others when less than this share of its length is left, as in R's lm.
_ALIASED = 1e-7


@dataclass(frozen=True)
class Leverage:
    """How much each row decides of a fit. When a few rows decide an estimate, its HC2 error is itself uncertain.

    `basis` has orthonormal columns that span the model. `weights` times a row's residual is that row's HC2 score.
    """

    basis: Floats
    weights: Floats

    def degrees(self, combinations: Floats) -> float:
        """The degrees of freedom of the HC2 covariance of these sums of coefficients, one in each column.

        They match its mean and variance if all errors were alike. For one column they are Bell and McCaffrey's
        (2002), and for several those of the approximate Hotelling test HTZ (Pustejovsky and Tipton, 2018).
        """
        weights, leverage = self.weights @ combinations, (self.basis**2).sum(axis=1)
        expected = weights.T @ (weights * (1 - leverage)[:, None])
        standard = np.linalg.solve(np.linalg.cholesky(expected), weights.T)
        variance = 0.0
        for one, other in combinations_with_replacement(range(len(standard)), 2):
            both = standard[one] * standard[other]
            entry = both**2 @ (1 - 2 * leverage) + ((self.basis.T @ (self.basis * both[:, None])) ** 2).sum()
            variance += 2 * entry * (1 if one == other else 2)
        return float(len(standard) * (len(standard) + 1) / variance)


@dataclass(frozen=True)
class Fit:
    """A fitted model. `names` lacks any column that the others explain; with `df` 0 there are no tests.

    `plain` is the covariance if all errors were alike, and `alone` is the part of it that comes from rows which the
    model fits exactly, such as a category's only member. Their residuals are zero, and say nothing of their errors.
    With `leverage`, each test has degrees of freedom of its own in place of `df`.
    """

    n: int
    names: Sequence[str] = ()
    coefficients: Floats = field(default_factory=lambda: np.zeros(0))
    df: int = 0
    covariance: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    plain: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    alone: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    leverage: Leverage | None = None

    def term(self, name: str) -> Result:
        return self.combination({name: 1})

    def combination(self, weights: Mapping[str, float]) -> Result:
        """The t test of a weighted sum of coefficients."""
        if not weights.keys() <= set(self.names):
            return Result(n=self.n)
        w = np.array([weights.get(name, 0) for name in self.names], dtype=float)
        estimate = float(w @ self.coefficients)
        if self.df < 1:
            return Result(estimate=estimate, n=self.n)
        variance, plain = w @ self.covariance @ w, w @ self.plain @ w
        if variance <= _ALIASED**2 * plain or w @ self.alone @ w >= plain / 2:
            return Result(estimate=estimate, n=self.n)  # as with one cluster, or one person, in a group
        df = self.leverage.degrees(w[:, None]) if self.leverage else self.df
        return t_result(estimate, sqrt(variance), df, self.n)

    def joint(self, names: Sequence[str]) -> Result:
        """The Wald F test that all these coefficients are zero."""
        if not names or self.df < 1 or not set(names) <= set(self.names):
            return Result(n=self.n)
        places = [self.names.index(name) for name in names]
        b, covariance = self.coefficients[places], self.covariance[np.ix_(places, places)]
        if np.linalg.eigvalsh(covariance)[0] <= _ALIASED**2 * self.plain.diagonal()[places].max():
            return Result(n=self.n)
        f, df = float(b @ np.linalg.solve(covariance, b)) / len(names), float(self.df)
        if self.leverage:
            degrees = self.leverage.degrees(np.eye(len(self.names))[:, places])
            df = degrees - len(names) + 1
            f *= df / degrees
        if df <= 0:
            return Result(n=self.n)
        return Result(statistic=f, p=float(stats.f.sf(f, len(names), df)), n=self.n, df=len(names), df2=df)


def least_squares(
    outcome: pd.Series,
    design: pd.DataFrame,
    errors: Literal["HC2", "HC3"] | pd.Series = "HC2",
    absorb: pd.Series | None = None,
) -> Fit:
    """Fit complete rows, with an intercept. A series as `errors` gives clusters: CR1, and clusters - 1 degrees.

    `absorb` is a factor, which is swept out by subtracting its means: the result is the same as with dummies, in time
    that does not grow with the number of levels.
    """
    n = len(outcome)
    if n == 0:
        return Fit(n)
    raw = pd.DataFrame(np.column_stack([design.to_numpy(dtype=float), outcome.to_numpy(dtype=float)]))
    levels = np.zeros(n, dtype=int) if absorb is None else pd.factorize(absorb)[0]
    swept = (raw - raw.groupby(levels).transform("mean")).to_numpy()
    *kept, residual_left = _independent(swept, np.linalg.norm(raw, axis=0))
    if not any(kept):
        return Fit(n)

    x, names = swept[:, [*kept, False]], list(design.columns[kept])
    lengths = np.linalg.norm(x, axis=0)  # columns of very different sizes would cost precision
    fit = OLS(swept[:, -1], x / lengths, hasconst=False).fit()
    coefficients, influence = fit.params / lengths, fit.model.pinv_wexog.T / lengths
    free = int(n - len(names) - (levels.max() + 1))
    if free < 1 or not residual_left:
        return Fit(n, names, coefficients)
    room = 1 - np.einsum("ij,ij->i", x, influence) - 1 / np.bincount(levels)[levels]  # 1 - leverage
    exact, leverage = room < _ALIASED, None
    if isinstance(errors, str):
        weights = influence * (~exact / np.where(exact, 1, room) ** (0.5 if errors == "HC2" else 1))[:, None]
        scores, df = weights * fit.resid[:, None], free
        if errors == "HC2":
            leverage = Leverage(np.linalg.qr(np.hstack([np.eye(levels.max() + 1)[levels], x / lengths]))[0], weights)
    else:
        scores = pd.DataFrame(influence * fit.resid[:, None]).groupby(pd.factorize(errors)[0]).sum().to_numpy()
        df = len(scores) - 1
        scores = scores * sqrt(len(scores) / max(df, 1) * (n - 1) / free)
    plain, alone = (rows.T @ rows * fit.ssr / free for rows in (influence, influence[exact]))
    return Fit(n, names, coefficients, df, scores.T @ scores, plain, alone, leverage)


def clustered(
    rows: pd.DataFrame, outcome: str, term: str, *, cluster: str, controls: Sequence[str] = (), absorb: str = ""
) -> Result:
    """The coefficient of the numeric column `term`, with CR1 errors. A control that is not numeric is a factor."""
    rows = rows[list(dict.fromkeys([outcome, term, cluster, *controls, *filter(None, [absorb])]))].dropna()
    design = pd.concat([*(_columns(rows[name]) for name in controls), rows[term]], axis=1)
    design = design.set_axis([*map(str, range(design.shape[1] - 1)), "term"], axis=1)
    return least_squares(rows[outcome], design, rows[cluster], rows[absorb] if absorb else None).term("term")


def _columns(values: pd.Series) -> pd.Series | pd.DataFrame:
    return values if pd.api.types.is_numeric_dtype(values) else pd.get_dummies(values, drop_first=True)


def _independent(columns: Floats, lengths: Floats) -> list[bool]:
    """Whether each column adds something to those before it."""
    basis: list[Floats] = []
    kept = []
    for column, length in zip(columns.T, lengths, strict=True):
        rest = column.copy()
        for direction in basis:
            rest -= (direction @ rest) * direction
        left = np.linalg.norm(rest)
        kept.append(bool(left > _ALIASED * length))
        if kept[-1]:
            basis.append(rest / left)
    return kept
