import pytest

from playfield.config.space import Choices, Range, read_file, read_flag
from playfield.spec.errors import PlayfieldError


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1e-4..1e-2:log", Range(low=1e-4, high=1e-2, log=True)),
        ("-.5 .. 0.5", Range(low=-0.5, high=0.5)),
        ("1_000..2_000", Range(low=1000, high=2000, whole=True)),
        ("512,64, 1e3", Choices(values=[64, 512, 1000])),
        ("muon,adam,muon", Choices(values=["muon", "adam"])),
        ("true,false", Choices(values=[True, False])),
        ("null,0.5", Choices(values=[None, 0.5])),
        ("[[64],[64,32]]", Choices(values=[[64], [64, 32]])),
        ("../a.json,../b.json", Choices(values=["../a.json", "../b.json"])),
    ],
)
def test_values_are_read_and_shown_as_they_can_be_read_again(text, values):
    assert read_flag(f"key={text}").values == values
    assert read_flag(f"key={values}").values == values


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("beta", "expected KEY=VALUES"),
        ("beta=0.1", "nothing to choose from"),
        ("beta=1...2x", "nothing to choose from"),
        ("beta=2..1", "lower number to a higher"),
        ("beta=1..1e999", "lower number to a higher"),
        ("beta=0..1:log", "start above 0"),
        ("beta=1..2:lg", "only ':log'"),
        ("beta=[1,", "bracket is not closed"),
    ],
)
def test_bad_values_are_refused_with_their_flag(text, problem):
    with pytest.raises(PlayfieldError, match=problem) as error:
        read_flag(text)
    assert str(error.value).startswith(f"--vary {text}: ")


def test_a_file_has_dotted_or_nested_keys_and_cites_its_lines(tmp_path):
    (path := tmp_path / "space.yaml").write_text("a.b: 1e-4..1e-2:log\nc:\n  d: [3, 1]\n  e: x,y\n", "utf-8")
    assert [(name, str(values), place[-6:]) for name, values, place in read_file(path)] == [
        ("a.b", "0.0001..0.01:log", "line 1"),
        ("c.d", "1,3", "line 3"),
        ("c.e", "x,y", "line 4"),
    ]


def test_drawn_numbers_are_short_and_stay_in_range():
    assert Range(low=1e-5, high=1, log=True).rounded(0.000123456) == 0.000123
    assert Range(low=0.99, high=0.9999).rounded(0.99876543) == 0.99877
    assert Range(low=0.12345, high=0.9).rounded(0.12346) == 0.12345
    assert repr(Range(low=1e6, high=3e6, whole=True).rounded(1234567)) == "1230000"


def test_a_range_of_whole_numbers_holds_no_fraction():
    whole = Range(low=5, high=15, whole=True)
    assert [value in whole for value in (9, 9.0, 9.81, 16, "adam")] == [True, True, False, False, False]
