"""Write a Minari dataset with Minari's own storage: HDF5, with exact images in place of its default JPEGs."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

import numpy as np

from playfield.formats.files import writing
from playfield.formats.minari_layout import DATA, INSTALL_HINT, dataset_id
from playfield.formats.minari_reading import OWN_KEY, Episode, Header
from playfield.spec.errors import PlayfieldError


def require_minari() -> ModuleType:
    try:
        import h5py  # noqa: F401  (an extra of Minari's)
        import minari
    except ModuleNotFoundError as error:
        raise PlayfieldError(INSTALL_HINT) from error
    return minari


def write_dataset(folder: Path, header: Header, episodes: Sequence[Episode], description: str) -> None:
    """Replace the dataset in `folder` once the new one is whole. Anything else in the folder stays."""
    minari = require_minari()
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

    def buffer(episode: Episode) -> EpisodeBuffer:
        is_last = np.arange(len(episode.rewards)) == len(episode.rewards) - 1
        return EpisodeBuffer(
            observations=episode.observations,
            actions=episode.actions,
            rewards=episode.rewards.astype(np.float64),
            terminations=is_last & episode.terminated,
            truncations=is_last & episode.truncated,
            infos={} if episode.masks is None else {"action_mask": episode.masks.astype(np.int8)},
        )

    metadata = {"dataset_id": dataset_id(folder), "minari_version": minari.__version__, "description": description}
    metadata |= {key: value for key, value in (("env_spec", header.env_spec), (OWN_KEY, header.own)) if value}
    with writing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as temporary:
            new, old = Path(temporary, "new").resolve(), Path(temporary, "old")  # Minari fails on a relative path
            storage = MinariStorage.new(new, header.observation_space, header.action_space, jpeg_encoding=False)
            storage.update_metadata(metadata)
            storage.update_episodes(map(buffer, episodes))
            storage.update_episode_metadata(minari.EpisodeMetadataCallback()(each._asdict()) for each in episodes)
            _swap(new, folder / DATA, old)


def _swap(new: Path, target: Path, old: Path) -> None:
    """No system replaces a folder in one step, so the old one goes back if the new one can't take its place."""
    target.parent.mkdir(exist_ok=True)
    if target.exists():
        target.rename(old)
    try:
        new.rename(target)
    except BaseException:
        if old.exists():
            old.rename(target)
        raise
