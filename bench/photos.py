import io
import tarfile
from pathlib import Path

import numpy as np
from accuracy import briefly, print_accuracies, whole_command
from boards import emulate, flash_of
from common import Benchmark, Images, headline, peak_megabytes, print_table, ratoon, train
from peers import Cnn
from PIL import Image


def read_cifar(path: Path) -> Images:
    """From an archive of train/CLASS/ and test/CLASS/ folders of pictures."""
    parts: dict[str, list[tuple[str, np.ndarray]]] = {"train": [], "test": []}
    with tarfile.open(path) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                *_, part, label, _ = member.name.split("/")
                picture = Image.open(io.BytesIO(file.read())).convert("RGB")
                parts[part].append((label, np.asarray(picture)))
    arrays = []
    for pairs in parts.values():
        labels, pictures = zip(*pairs, strict=True)
        arrays += [np.stack(pictures), np.unique(labels, return_inverse=True)[1].astype("u1")]
    return Images(*arrays)


class Photos(Benchmark):
    """Programs on CIFAR-10 beside a CNN."""

    def _cifar(self) -> tuple[Images, Path]:
        images, path = read_cifar(self.data / "cifar10.tar.xz"), self.scratch / "cifar.npz"
        np.savez(
            path,
            x_train=images.train,
            y_train=images.train_labels,
            x_test=images.test,
            y_test=images.test_labels,
        )
        return images, path

    def accuracy(self) -> None:
        """After a minute, with flips."""
        images, path = self._cifar()

        ours = [whole_command(path, self.model, s, "--time", 60, "--flip") for s in self.seeds]
        cnn = [Cnn(images, 60, seed, 32, flips=True).run for seed in self.seeds]
        print_accuracies("CIFAR-10", {"Ratoon, `--time 60s --flip`": ours, "CNN, with flips": cnn})
        headline("photos: CIFAR-10", briefly(ours), f"a CNN: {briefly(cnn)}")

    def sizes(self) -> None:
        """Accuracy against what a Cortex-M3 needs, for each form of C."""
        images, path = self._cifar()
        source, inputs = self.scratch / "model.c", self.scratch / "inputs"
        inputs.write_bytes(images.test[:2].tobytes())

        def on_board(*form: str) -> dict[str, int]:
            ratoon("export", self.model, "--format", "c", "-o", source, *form)
            flash = flash_of("ratoon_predict", "cortex-m3", source)
            return emulate("cortex-m3", source, inputs) | {"flash": flash}

        def row(size: int, generations: int) -> list[str]:
            options = ["--max-bytes", size, "--generations", generations, "--flip", "--test", path]
            accuracy = train(path, self.model, *options)["test"]["accuracy"]
            plain, compact = on_board(), on_board("--compact")
            return [
                f"`--max-bytes {size} --generations {generations}`",
                f"{accuracy:.2%}",
                f"{plain['flash'] / 1000:.0f} and {compact['flash'] / 1000:.0f} kB",
                f"{plain['instructions'] / 1e6:.1f} and {compact['instructions'] / 1e6:.0f} M",
                f"{plain['stack'] / 1000:.0f} kB",
            ]

        header = ["with `--flip`", "accuracy", "flash", "instructions", "stack"]
        print_table(header, (row(*each) for each in [(4000, 40), (20_000, 30), (96_000, 25)]))

    def memory(self) -> None:
        """Of training on a few large pictures."""
        path, draw = self.scratch / "large.npz", np.random.default_rng(0)
        pictures = draw.integers(0, 256, (53, 1000, 1000, 3), "u1")
        np.savez(path, x=pictures, y=np.arange(len(pictures)) % 2)
        peak = peak_megabytes("train", path, "-o", self.model, "--threads", 2)
        print(f"\n53 pictures of 1000x1000, {pictures.nbytes / 1e6:.0f} MB, peak at {peak:.0f} MB.")


if __name__ == "__main__":
    Photos.main()
