"""Times this plugin beside stock OpenNMT-py and other peers."""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

import torch
from records import table
from systems import Onmt, Yoyodyne, install_yoyodyne

from onmt_studentforce.data.rows import Row
from onmt_studentforce.experiments.recipe import load_recipe
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.tables.table import read_table

ROUNDS = 3  # A shared machine is noisy, so close rivals take turns, and the best round counts.
FORCED = {"student_forcing": 0.3, "counter": "s"}
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "CT2_FORCE_CPU_ISA": "AVX2",
}
SECTIONS = "pointer", "prediction", "monotonic", "stock"


def paper(recipe: str, size: str) -> dict[str, Any]:
    system = load_recipe(recipe)["systems"][recipe]
    options = system["options"] | system["by_size"][size] | {"valid_steps": 10**9}
    return {k: v for k, v in options.items() if k not in ("epochs", "valid_epochs", "train_steps")}


class Benchmark:
    def __init__(self, sources: Sources, work: Path, yoyodyne: Path | None, avx2: bool) -> None:
        self.sources, self.work, self.yoyodyne = sources, work, yoyodyne
        self.suffix = "_avx2" * avx2  # of the tables' names

    def rows(self, name: str) -> list[Row]:
        return read_table(self.sources.path(f"conll2018/{name}")).rows

    def pointer(self) -> None:
        with table(
            f"speed_of_pointer{self.suffix}", "", "Size", "Steps/s", "Ours ÷ this", "Peak MB"
        ) as row:
            for size, batch, steps, slow_steps in ("low", 50, 300, 40), ("medium", 64, 48, 20):
                rows = self.rows(f"finnish-train-{size}")
                options = paper("pointer", size) | {"batch_size": batch, "train_steps": steps}
                few = options | {"train_steps": slow_steps}
                rivals = {
                    "This plugin, P = 0": ("on", options | {"student_forcing": 0}),
                    "This plugin, P = 0.3, counter `s`": ("on", options | FORCED),
                    "OpenNMT-py, `-copy_attn`": ("off", few | {"copy_attn": True}),
                    "OpenNMT-py, no copying": ("off", few),
                }
                rounds = [
                    {
                        name: Onmt(self.work, rows, switch).train(**given)
                        for name, (switch, given) in rivals.items()
                    }
                    for _ in range(ROUNDS)
                ]
                results = {
                    name: max((r[name] for r in rounds), key=lambda m: m.steps_per_second)
                    for name in rivals
                }
                results["This plugin's plain path"] = Onmt(self.work, rows, "plain").train(**few)
                if self.yoyodyne:
                    peer = self._yoyodyne(rows, "PointerGeneratorLSTMModel", options)
                    results["yoyodyne"] = peer.train(slow_steps)
                ours = results["This plugin, P = 0"]
                for name, result in results.items():
                    speed = result.steps_per_second
                    row(name, size, speed, ours.steps_per_second / speed, round(result.megabytes))

    def _yoyodyne(self, rows: list[Row], model: str, options: dict[str, Any]) -> Yoyodyne:
        assert self.yoyodyne
        return Yoyodyne(self.yoyodyne.resolve(), self.work, rows, model, options)

    def prediction(self) -> None:
        """Each system first trains until its outputs are about as long as words."""
        rows, steps = self.rows("finnish-train-low"), 200
        options = paper("pointer", "low") | {"batch_size": 50}
        plugin, stock = Onmt(self.work, rows), Onmt(self.work, rows, "off")
        plugin.train(**options, train_steps=steps)
        stock.train(**options, train_steps=steps)
        trained: dict[str, Onmt | Yoyodyne] = {
            "This plugin": plugin,
            "OpenNMT-py, no copying": stock,
        }
        if self.yoyodyne:
            trained["yoyodyne"] = peer = self._yoyodyne(rows, "PointerGeneratorLSTMModel", options)
            peer.train(steps)
        with table(
            f"speed_of_translate{self.suffix}", "", "Words/s", "Peak MB", "Mean output length"
        ) as row:
            words = self.rows("finnish-train-high")
            for name, system in trained.items():
                result, length = system.predict(words, batch_size=256)
                row(name, len(words) / result.seconds, result.megabytes, length)

    def monotonic(self) -> None:
        with table(f"speed_of_monotonic{self.suffix}", "", "Size", "Steps/s", "yoyodyne's") as row:
            for size in "low", "medium":
                rows, options = self.rows(f"finnish-train-{size}"), paper("hard", size)
                for kind, model in (
                    ("hard", "HardAttentionLSTMModel"),
                    ("edit", "TransducerLSTMModel"),
                ):
                    ours = Onmt(self.work, rows).train(
                        **options | {"decoder_type": kind}, train_steps=100
                    )
                    peer = self._yoyodyne(rows, model, options).train(15) if self.yoyodyne else None
                    row(
                        f"`{kind}`",
                        size,
                        ours.steps_per_second,
                        peer.steps_per_second if peer else "",
                    )

    def stock(self) -> None:
        with table(
            f"speed_of_forcing{self.suffix}",
            "",
            "Steps/s without the plugin",
            "With P = 0.2",
            "Extra time",
        ) as row:
            rows = self.rows("finnish-train-medium")
            shared = {
                "hidden_size": 128,
                "word_vec_size": 128,
                "layers": 2,
                "optim": "adam",
                "learning_rate": 0.001,
                "train_steps": 51,
            }
            transformer = {
                "encoder_type": "transformer",
                "decoder_type": "transformer",
                "heads": 4,
                "transformer_ff": 512,
                "position_encoding": True,
            }
            for name, options in ("LSTM", shared), ("Transformer", shared | transformer):
                system = Onmt(self.work, rows, "off")
                without = system.train(**options).steps_per_second
                system.switch = "on"
                forced = system.train(
                    **options, student_forcing=0.2, student_forcing_start=1
                ).steps_per_second
                row(name, without, forced, f"{without / forced - 1:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the shared-task files (default: download them)")
    parser.add_argument(
        "--yoyodyne",
        type=Path,
        help="time it too, in this environment, which is made if it is missing",
    )
    parser.add_argument("--avx2", action="store_true", help="hold every system to AVX2")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    options = parser.parse_args()
    os.environ.update(AVX2 if options.avx2 else {})
    if options.yoyodyne:
        install_yoyodyne(options.yoyodyne, torch.__version__.split("+")[0])
    print(f"torch {torch.__version__}")
    with tempfile.TemporaryDirectory() as work:
        benchmark = Benchmark(Sources(options.data), Path(work), options.yoyodyne, options.avx2)
        Onmt(Path(work), benchmark.rows("finnish-train-low")).train(
            train_steps=2, student_forcing=1
        )  # Compiles the kernels.
        for section in options.only:
            getattr(benchmark, section)()


if __name__ == "__main__":
    main()
