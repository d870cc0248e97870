"""Where things are in a .demo file, and how large one may be.

A file is a DemonstrationMeta in a slot of fixed size, the BrainParameters, and an AgentInfoActionPair for each
record. Each comes after its length.
"""

from playfield.spec.behavior import BehaviorSpec

META_SLOT = 33
API_VERSION = 1

MEBIBYTE = 2**20
MAX_BYTES = 4096 * MEBIBYTE  # of a file, and of its arrays
MAX_RECORD_BYTES = 8 * MEBIBYTE
MAX_RECORDS = 20_000_000
MAX_SENSORS = 256
MAX_ACTIONS = 65_536  # continuous values and choices
# A small file of blank pictures could otherwise fill the memory.
_ALWAYS_ALLOWED, _MAX_EXPANSION = 256 * MEBIBYTE, 500


def require_few_sensors(count: int) -> None:
    if count > MAX_SENSORS:
        raise ValueError(f"its {count:,} sensors are over the limit of {MAX_SENSORS}")


def require_within_limits(spec: BehaviorSpec, records: int, file_bytes: int) -> None:
    """Raise ValueError if the arrays for these records would be too large, outright or for the size of their file."""
    actions = spec.actions
    if actions.continuous + sum(actions.branches) > MAX_ACTIONS:
        raise ValueError(f"its actions are over the limit of {MAX_ACTIONS:,} values and choices")
    row = sum(sensor.size * sensor.dtype().itemsize for sensor in spec.sensors)
    row += 4 * actions.continuous + 8 * len(actions.branches) + sum(actions.branches)
    allowed = min(MAX_BYTES, max(_ALWAYS_ALLOWED, _MAX_EXPANSION * file_bytes))
    if records * row > allowed:
        raise ValueError(
            f"its {records:,} records would take {records * row // MEBIBYTE:,} MiB of memory, "
            f"and the limit for a file of its size is {allowed // MEBIBYTE:,} MiB"
        )
