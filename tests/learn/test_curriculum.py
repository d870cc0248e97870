from playfield.config.reading import load_config
from playfield.learn.curriculum import Syllabus

UNIFORM = {"sampler_type": "uniform", "sampler_parameters": {}}


def curriculum(*criteria):
    lessons = [{"name": "", "value": 0, "completion_criteria": {"behavior": "A", **each}} for each in criteria]
    return {"curriculum": [*lessons, {"name": "last", "value": UNIFORM}]}


def syllabus_of(**parameters):
    return Syllabus(load_config({"environment_parameters": parameters}).environment_parameters, seed=100)


def step(syllabus, *rewards, progress=0.0):
    syllabus.add("A", rewards)
    return list(syllabus.advance({"A": progress, "B": 0.0}))


def test_reward_is_the_mean_of_a_full_window_and_must_exceed_the_threshold():
    syllabus = syllabus_of(x=curriculum({"threshold": 2, "min_lesson_length": 3, "signal_smoothing": False}))
    # The windows are [9], [9, 0], [9, 0, -3], [0, -3, 4] and [-3, 4, 6].
    assert [step(syllabus, reward) for reward in (9, 0, -3, 4, 6)] == [[], [], [], [], ["x"]]
    assert (step(syllabus, 9, 9, 9), syllabus.numbers) == ([], {"x": 1})


def test_smoothing_starts_at_zero_and_moves_at_every_step_even_after_a_restore():
    syllabus, resumed = (syllabus_of(x=curriculum({"threshold": 0.95})) for _ in range(2))
    assert [step(syllabus), step(syllabus, 1), step(syllabus)] == [[], [], []]  # nothing, 0.75 and 0.9375
    resumed.restore(syllabus.snapshot())
    assert step(resumed) == ["x"]  # 0.984


def test_progress_waits_for_episodes_too_and_any_advance_empties_all_windows():
    syllabus = syllabus_of(
        x=curriculum({"measure": "progress", "threshold": 0.5, "min_lesson_length": 1}),
        y=curriculum({"behavior": "B", "min_lesson_length": 2}),
    )
    syllabus.add("B", [1])
    assert [step(syllabus, progress=0.6), step(syllabus, 0, progress=0.5)] == [[], []]
    assert step(syllabus, progress=0.6) == ["x"]
    syllabus.add("B", [1])
    assert step(syllabus) == []
    syllabus.add("B", [1])
    assert step(syllabus) == ["y"]


def test_a_window_is_as_long_as_the_longest_lesson_that_names_its_behavior():
    syllabus = syllabus_of(x=curriculum({"min_lesson_length": 1, "signal_smoothing": False}, {"min_lesson_length": 3}))
    assert [step(syllabus, reward) for reward in (-9, 1, 1, 1)] == [[], [], [], ["x"]]


def test_seeds_count_up_from_the_runs_in_the_files_order():
    syllabus = syllabus_of(a=UNIFORM, b=UNIFORM | {"sampler_parameters": {"seed": 7}}, c=curriculum({}))
    values = syllabus.values({"a": 0, "b": 0, "c": 1})
    assert [each.sampler_parameters.seed for each in values.values()] == [100, 7, 102]


def test_curricula_with_the_same_criteria_are_only_checked_in_step():
    syllabus = syllabus_of(x=curriculum({}), y=curriculum({}), z=curriculum({"threshold": 1}))
    assert [tuple(each.values()) for each in syllabus.reachable()] == [(0, 0, 0), (0, 0, 1), (1, 1, 0), (1, 1, 1)]


def test_a_curriculum_that_was_shortened_resumes_at_its_end():
    syllabus = syllabus_of(x=curriculum({}), new=curriculum({}))
    syllabus.restore({"numbers": {"x": 4, "gone": 1}, "smoothed": {"x": 0, "gone": 0}, "windows": {"C": [1.0]}})
    assert syllabus.numbers == {"x": 1, "new": 0}
