import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import imodels
import numpy as np
import pandas as pd
from common import print_table, spread, wall_time
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from tables import Tables

RULES = 10
METHODS = ["Ratoon", "tree", "FIGS", "RuleFit"]
TWO_CLASSES = ["adult-train", "bank-additional", "mammography", "phoneme", "sonar"]


class RefittedRuleFit:
    """RuleFit's terms, with weights fitted afresh. The lasso that leaves only ten shrinks them so
    far that it answers little but the commonest class."""

    def __init__(self, seed: int) -> None:
        # Without its cross-validation it takes the weakest penalty that keeps to the limit.
        self.chooser = imodels.RuleFitClassifier(max_rules=RULES, cv=False, random_state=seed)
        self.weigher = make_pipeline(StandardScaler(), LogisticRegression())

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
    if isinstance(model, imodels.FIGSClassifier):
        return [depth for tree in model.trees_ for depth in leaf_depths(tree)]
    if isinstance(model, RefittedRuleFit):
        return [1] * len(model.columns) + [len(rule.terms) for rule in model.chooser.rules_]
    tree = getattr(model, "best_estimator_", model).tree_
    return list(tree.compute_node_depths()[tree.children_left < 0] - 1)


def peer_figures(training: Any, test: Any, seed: int) -> Iterator[list[float]]:
    """For each peer: its score, seconds, rules and conditions."""
    whole = pd.concat([training, test])
    inputs = pd.get_dummies(whole.iloc[:, :-1], dtype=float)
    x = inputs.fillna(inputs[: len(training)].median()).to_numpy(float)
    y = pd.factorize(whole.iloc[:, -1])[0]
    (x, new_x), (y, new_y) = np.split(x, [len(training)]), np.split(y, [len(training)])
    tree = DecisionTreeClassifier(max_leaf_nodes=RULES, random_state=seed)
    for model in [
        GridSearchCV(tree, {"criterion": ["gini", "entropy"]}, cv=3),
        imodels.FIGSClassifier(max_rules=RULES, random_state=seed),
        RefittedRuleFit(seed),
    ]:
        seconds = wall_time(partial(model.fit, x, y))
        lengths = rule_lengths(model)
        yield [model.score(new_x, new_y), seconds, len(lengths), sum(lengths)]


class Rules(Tables):
    """Scorecards of ten rules beside a tree, FIGS and RuleFit, on the folds of tables.py."""

    def _of_seed(self, name: str, seed: int) -> Any:
        runs = []
        for parts in self._folds(name, seed):
            run = self._train("--max-rules", RULES, "--seed", seed)
            size = [run["figures"][key] for key in ["rules", "conditions"]]
            own = [run["test"]["accuracy"], run["seconds"], *size]
            runs.append([own, *peer_figures(*parts, seed)])
        return np.mean(runs, 0)

    def ten(self) -> None:
        """Means over the tables of two classes, since RuleFit has no form for more."""
        means = [np.mean([self._of_seed(name, s) for name in TWO_CLASSES], 0) for s in self.seeds]

        def row(method: str, figures: Any) -> list[str]:
            accuracy, seconds, rules, conditions = figures
            sizes = [spread(rules, ".1f"), spread(conditions / rules, ".1f")]
            return [method, spread(accuracy, ".2%"), spread(seconds, ".2f"), *sizes]

        header = ["method", "accuracy", "seconds", "rules or leaves", "conditions in each"]
        print_table(header, map(row, METHODS, np.transpose(means, (1, 2, 0))))


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # imodels uses deprecated arguments of scikit-learn.
    Rules.main()
