"""What any run knows of workers, without importing Ray."""

from playfield.spec.errors import PlayfieldError


class WorkerError(PlayfieldError):
    """It didn't touch the run's own copy of the weights, which can be saved and resumed."""
