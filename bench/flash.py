import ctypes
import subprocess
from collections import defaultdict
from itertools import product
from typing import Any

import lightgbm
import numpy as np
from boards import OnChip, briefly_on_chip, emulate, flash_of, print_on_chip
from common import THREADS, Benchmark, Images, headline, ratoon, train
from sklearn.neural_network import MLPClassifier

HEADER = """#include <stdint.h>
#define RATOON_INPUT_BYTES 784
#define ratoon_self_test() 1
int ratoon_predict(const uint8_t *x);
"""
PICK = "int best = 0; for (int i = 1; i < 10; ++i) if (s[i] > s[best]) best = i; return best; }\n"


def c_array(kind: str, name: str, values: Any) -> str:
    return f"static const {kind} {name}[] = {{{','.join(str(round(v)) for v in values)}}};\n"


def trees_in_c(images: Images, rounds: int, leaves: int, seed: int) -> str:
    """Nodes of four bytes in preorder: a pixel, a threshold and the distance to the right child."""
    settings = {"objective": "multiclass", "num_class": 10, "num_leaves": leaves, "max_bin": 15}
    settings |= {"learning_rate": 0.3, "feature_fraction": 0.3, "seed": seed}
    rows = lightgbm.Dataset(images.train.reshape(-1, 784), images.train_labels)
    booster = lightgbm.train(settings | {"num_threads": THREADS, "verbose": -1}, rows, rounds)

    def nodes(node: Any) -> list[int]:
        if "leaf_value" in node:
            return [int(np.clip(1000 * node["leaf_value"], -32000, 32000)) << 16]
        left, right = nodes(node["left_child"]), nodes(node["right_child"])
        own = node["split_feature"] << 16 | int(node["threshold"]) << 8 | len(left) + 1
        return [own, *left, *right]

    trees = [nodes(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    starts = np.cumsum([0, *map(len, trees)])[:-1]
    return f"""{c_array("int32_t", "nodes", np.concatenate(trees))}
{c_array("uint16_t", "starts", starts)}
int ratoon_predict(const uint8_t *x) {{ int32_t s[10];
for (int t = 0; t < {len(trees)}; ++t) {{ const int32_t *n = nodes + starts[t];
while (*n & 255) n += x[*n >> 16] <= (*n >> 8 & 255) ? 1 : *n & 255;
s[t % 10] = (t < 10 ? 0 : s[t % 10]) + (*n >> 16); }} {PICK}"""


def mlp_in_c(images: Images, hidden: int, seed: int) -> str:
    """Trained by backpropagation, and rounded to int8."""
    mlp = MLPClassifier([hidden], learning_rate_init=0.003, max_iter=12, random_state=seed)
    mlp.fit(images.train.reshape(-1, 784) / np.float32(255), images.train_labels)
    first, last = (127 / abs(weights).max() for weights in mlp.coefs_)
    return f"""{c_array("int8_t", "w", (mlp.coefs_[0] * first).T.flat)}
{c_array("int8_t", "v", (mlp.coefs_[1] * last).T.flat)}
{c_array("int32_t", "b", mlp.intercepts_[0] * first * 255)}
{c_array("int32_t", "c", mlp.intercepts_[1] * first * last)}
int ratoon_predict(const uint8_t *x) {{ int32_t h[{hidden}], s[10];
for (int u = 0; u < {hidden}; ++u) {{ int32_t a = b[u];
for (int i = 0; i < 784; ++i) a += w[784 * u + i] * x[i];
h[u] = a > 0 ? a / 255 : 0; }}
for (int k = 0; k < 10; ++k) {{ s[k] = c[k];
for (int u = 0; u < {hidden}; ++u) s[k] += v[{hidden} * k + u] * h[u]; }} {PICK}"""


class Flash(Benchmark):
    """MNIST accuracy against the flash that a model takes on a Cortex-M3."""

    def _measure(self, images: Images) -> OnChip:
        source = self.scratch / "model.c"
        library = self.scratch / f"{len(list(self.scratch.iterdir()))}.so"
        subprocess.run(["gcc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        predict = ctypes.CDLL(str(library)).ratoon_predict
        answers = [predict(image.tobytes()) for image in images.test]
        (self.scratch / "inputs").write_bytes(images.test[:20].tobytes())
        figures = emulate("cortex-m3", source, self.scratch / "inputs")
        flash = flash_of("ratoon_predict", "cortex-m3", source)
        accuracy = float(np.mean(answers == images.test_labels))
        return [accuracy, flash, figures["stack"], figures["instructions"]]

    def sizes(self) -> None:
        images, source = Images.read(self.mnist), self.scratch / "model.c"
        models: dict[str, list[OnChip]] = defaultdict(list)
        for seed, (size, seconds) in product(self.seeds, [(512, 5), (1024, 5), (2400, 30)]):
            options = f"--max-bytes {size} --time {seconds}s"
            train(self.mnist, self.model, "--seed", seed, *options.split())
            for form in [[], ["--compact"]]:
                ratoon("export", self.model, "--format", "c", "-o", source, *form)
                models[f"`{options}`" + ", compact" * len(form)].append(self._measure(images))
        *_, ours = models.values()
        (self.scratch / "model.h").write_text(HEADER)
        for seed in self.seeds:
            for rounds, leaves in [(5, 8), (15, 24)]:
                source.write_text(HEADER + trees_in_c(images, rounds, leaves, seed))
                name = f"LightGBM, {10 * rounds} trees of {leaves} leaves"
                models[name].append(self._measure(images))
            for hidden in [4, 32]:
                source.write_text(HEADER + mlp_in_c(images, hidden, seed))
                models[f"int8 MLP, {hidden} hidden units"].append(self._measure(images))
        print_on_chip("MNIST, Cortex-M3", models)
        trees = briefly_on_chip(models["LightGBM, 50 trees of 8 leaves"])
        headline("MNIST on a Cortex-M3", briefly_on_chip(ours), f"LightGBM: {trees}")

    def shifts(self) -> None:
        run = train(self.mnist, self.model, "--shift", 1, "--time", 120, "--test", self.mnist)
        print(f"\nWith --shift 1 --time 120s: {run['test']['accuracy']:.2%}")


if __name__ == "__main__":
    Flash.main()
