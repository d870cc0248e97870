import threading

import pytest

from playfield.kit.threads import map_slices


@pytest.mark.parametrize(
    ("count", "threads", "smallest", "edges"),
    [
        (10, 3, 1, [(0, 3), (3, 6), (6, 10)]),
        (10, 8, 4, [(0, 5), (5, 10)]),
        (10, 8, 20, [(0, 10)]),
        (2, 8, 1, [(0, 1), (1, 2)]),
        (0, 2, 1, [(0, 0)]),
    ],
)
def test_slices_are_even_in_order_and_not_too_short(count, threads, smallest, edges):
    assert map_slices(lambda part: (part.start, part.stop), count, threads, smallest) == edges


def test_calls_within_a_call_share_its_threads():
    def count_parts(_):
        return len(map_slices(lambda part: part, 100, 4))

    assert map_slices(count_parts, 2, 4) == [2, 2]
    assert map_slices(count_parts, 4, 4) == [1, 1, 1, 1]
    assert count_parts(None) == 4


def test_slices_run_at_once_and_the_caller_takes_the_first():
    barrier = threading.Barrier(3)

    def work(_):
        barrier.wait(timeout=30)
        return threading.get_ident()

    assert map_slices(work, 3, 3)[0] == threading.get_ident()


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_reaches_the_caller_once_the_other_slices_have_stopped_writing(failing):
    done = []

    def work(part):
        if part.start == failing:
            raise KeyError("broken")
        if part.start == 2:
            threading.Event().wait(0.05)
        done.append(part.start)

    with pytest.raises(KeyError, match="broken"):
        map_slices(work, 3, 3)
    assert sorted(done) == [1 - failing, 2]
