"""`playfield train --seeds`: the same training, once for each of several seeds."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Concatenate

from playfield.run.results import TrainedRun
from playfield.run.training import train
from playfield.spec.errors import PlayfieldError


def each_seed(seeds: Iterable[int], *target: Any, **options: Any) -> Iterator[TrainedRun]:
    if "seed" in options:
        raise PlayfieldError("Give either one seed or several.")
    video = options.pop("video", None)
    for seed in dict.fromkeys(seeds):
        suffix = f"-seed{seed}"
        own = video and Path(video).with_stem(Path(video).stem + suffix)
        options.update(seed=seed, suffix=suffix, video=own)
        yield (run := train(*target, **options))
        if run.ending == "interrupted":
            return


def _seeds_and_options_of[**Options](
    _: Callable[Options, TrainedRun],
) -> Callable[[Callable[..., list[TrainedRun]]], Callable[Concatenate[Iterable[int], Options], list[TrainedRun]]]:
    """For type checkers."""
    return lambda function: function


@_seeds_and_options_of(train)
def train_seeds(seeds: Iterable[int], *target: Any, **options: Any) -> list[TrainedRun]:
    """`train` once for each seed, into runs called `ID-seed1` and so on. An interrupt stops them all."""
    return list(each_seed(seeds, *target, **options))
