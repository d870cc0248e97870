"""Lets PufferLib 3.0.0's setup.py build for the CPU without its own games. On the path only while pip runs."""

import builtins
import shutil

builtins.c_extension_paths = []  # setup.py reads this name, but leaves it undefined under NO_OCEAN=1

_which = shutil.which
shutil.which = lambda name, *args, **kwargs: None if name == "nvcc" else _which(name, *args, **kwargs)
