import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import imodels
import numpy as np
import pandas as pd
from common import print_table, wall_time
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tables import TABLES, Tables

RULES = 10
METHODS = ["Ratoon", "tree", "FIGS", "RuleFit"]


class RefittedRuleFit:
    """RuleFit's terms, with weights fitted afresh. The lasso that leaves only ten shrinks them so
    far that it answers little but the commonest class."""

    def __init__(self, regress: bool) -> None:
        kind = imodels.RuleFitRegressor if regress else imodels.RuleFitClassifier
        # Without its cross-validation it takes the weakest penalty that keeps to the limit.
        self.chooser = kind(max_rules=RULES, cv=False, random_state=0)
        linear = LinearRegression() if regress else LogisticRegression()
        self.weigher = make_pipeline(StandardScaler(), linear)

    def terms(self, x: Any) -> Any:
        rules = [rule.rule for rule in self.chooser.rules_without_feature_names_]
        return np.hstack([x[:, self.columns], self.chooser.transform(x, rules)])

    def fit(self, x: Any, y: Any) -> None:
        self.columns = np.flatnonzero(self.chooser.fit(x, y).coef[: x.shape[1]])
        self.weigher.fit(self.terms(x), y)

    def score(self, x: Any, y: Any) -> float:
        return float(self.weigher.score(self.terms(x), y))


def leaf_depths(node: Any) -> list[int]:
    """Of a tree of FIGS."""
    if node.left is None:
        return [0]
    return [1 + depth for side in (node.left, node.right) for depth in leaf_depths(side)]


def rule_lengths(model: Any) -> list[int]:
    """The conditions of each leaf or rule. RuleFit's linear terms count as rules of one."""
    if isinstance(model, imodels.FIGSClassifier | imodels.FIGSRegressor):
        return [depth for tree in model.trees_ for depth in leaf_depths(tree)]
    if isinstance(model, RefittedRuleFit):
        return [1] * len(model.columns) + [len(rule.terms) for rule in model.chooser.rules_]
    tree = getattr(model, "best_estimator_", model).tree_
    return list(tree.compute_node_depths()[tree.children_left < 0] - 1)


def peers(regress: bool, classes: int) -> list[Any]:
    """RuleFit has no form for more than two classes."""
    if regress:
        return [
            DecisionTreeRegressor(max_leaf_nodes=RULES, random_state=0),
            imodels.FIGSRegressor(max_rules=RULES),
            RefittedRuleFit(regress),
        ]
    tree = DecisionTreeClassifier(max_leaf_nodes=RULES, random_state=0)
    return [
        GridSearchCV(tree, {"criterion": ["gini", "entropy"]}, cv=3),
        imodels.FIGSClassifier(max_rules=RULES),
        RefittedRuleFit(regress) if classes == 2 else None,
    ]


def peer_figures(training: Any, test: Any, regress: bool) -> Iterator[list[float]]:
    """For each peer: its score, seconds, rules and conditions."""
    whole = pd.concat([training, test])
    inputs = pd.get_dummies(whole.iloc[:, :-1], dtype=float)
    x = inputs.fillna(inputs[: len(training)].median()).to_numpy(float)
    y = whole.iloc[:, -1].to_numpy(float) if regress else pd.factorize(whole.iloc[:, -1])[0]
    (x, new_x), (y, new_y) = np.split(x, [len(training)]), np.split(y, [len(training)])
    for model in peers(regress, len(set(y))):
        if model is None:
            yield [np.nan] * 4
            continue
        seconds = wall_time(partial(model.fit, x, y))
        lengths = rule_lengths(model)
        yield [model.score(new_x, new_y), seconds, len(lengths), sum(lengths)]


class Rules(Tables):
    """Scorecards of ten rules beside a tree, FIGS and RuleFit, on the folds of tables.py."""

    def _figures(self, name: str, folds: int | None = None) -> Any:
        regress, runs = name == "abalone", []
        for parts in islice(self._folds(name), folds):
            run = self._train("--max-rules", RULES, *["--regress"] * regress)
            size = [run["figures"][key] for key in ["rules", "conditions"]]
            own = [run["test"]["r2" if regress else "accuracy"], run["seconds"], *size]
            runs.append([own, *peer_figures(*parts, regress)])
        return np.mean(runs, 0)

    def ten(self) -> None:
        """Abalone is a regression, scored by R squared and left out of the means."""
        figures: dict[str, Any] = {}

        def scores(name: str, table: Any) -> list[str]:
            return [name, *("" if np.isnan(score) else f"{score:.2%}" for score in table[:, 0])]

        def rows() -> Iterator[list[str]]:
            for name in TABLES:
                figures[name] = self._figures(name)
                yield scores(name, figures[name])
            tables = np.array([table for name, table in figures.items() if name != "abalone"])
            of_two = tables[~np.isnan(tables[:, -1, 0])].mean(0)
            yield scores("mean", tables.mean(0))
            yield scores("mean of two-class tables", of_two)
            _, _, rules, conditions = of_two.T
            yield ["their rules or leaves", *(f"{count:.1f}" for count in rules)]
            yield ["their conditions per rule", *(f"{ratio:.1f}" for ratio in conditions / rules)]

        print_table(["table", *METHODS], rows())

    def seconds(self) -> None:
        """Of fitting, on the first fold."""
        rows = (
            [name, *(f"{time:.2f} s" for time in self._figures(name, 1)[:, 1])]
            for name in ["sonar", "phoneme", "adult-train"]
        )
        print_table(["table", *METHODS], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # imodels uses deprecated arguments of scikit-learn.
    Rules.main()
