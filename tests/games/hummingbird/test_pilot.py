import flying
import numpy as np
import playing


def score(**parameters):
    return playing.play_episodes(flying.start(40, layout="unity", **parameters))[1][0]


def test_the_pilot_scores_at_least_85_in_unitys_layout_and_less_when_it_reacts_late():
    prompt, late = score(), score(reaction_time=0.25)
    assert prompt.mean() >= 85
    assert 0.3 * prompt.mean() < late.mean() < 0.95 * prompt.mean()
    assert prompt.min() > 50  # it never gets stuck


def test_the_pilot_flies_alike_in_both_layouts_with_the_opposite_pitch():
    default, unity = (flying.start(50, layout=layout).scripted_actions() for layout in ("default", "unity"))
    np.testing.assert_array_equal(default, unity * (1, 1, 1, -1, 1))
    assert default[..., 3].any()


def test_the_pilots_actions_are_within_range_at_the_parameters_limits():
    for parameters in flying.extremes(24):
        batch = flying.start(4, **parameters)
        for _ in range(10):
            actions = batch.scripted_actions()
            assert abs(actions).max() <= 1, parameters
            playing.play(batch, actions)
