"""What holds for any formula and any names: checked on seeded random ones, and on known traps."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from noiselevel import LogisticClassifier, fit, measure, sample_size
from tables import entropy

RNG = np.random.default_rng(28)
FRAME = pd.DataFrame(RNG.uniform(1, 9, (400, 3)), columns=["age", "stay", "dose"]).assign(
    arm=RNG.integers(1, 4, 400), band=RNG.choice(["(0, 40]", "it's `b`", 'c")'], 400)
)
FRAME["y"] = 1 * (RNG.random(400) < expit(0.15 * (FRAME["age"] - 5) ** 2 - FRAME["stay"] / 4))
ODD_NAMES = [
    *("C", "I", "np", "log", "Intercept", "Treatment", "Sum", "contr.sum", "class", "in", "None"),
    *("Lymph %", "Lymph #", "BMI kg/m²", "\N{MICRO SIGN}g", "a:b", "a ~ b", "x[T.1]", "1", "."),
    *("it's", 'a "b', "f(x", "{x", "a\\", "_word0_", "_factor0_", "_factor1_", "Stay", "stay"),
]
# Each piece uses other columns, so that no sum of one from each list is collinear.
PIECES = [
    ["{0}", "I(center({0}) * center({0}))", "bs(scale({0}), df=4)", "cr({0}, df=3)"],
    ["log({1})", "poly({1}, 2)", "I(scale({1})**2 - scale({1}) * center({1}))", "cr({1}, df=3)"],
    ["C({3})", "{2} * C({3}, Treatment(2))", "C({3}, Sum):np.clip({2}, 2, 8)", "{2}"],
    ["{4}", "I({4} == '(0, 40]')", 'C({4}, Treatment("it\'s `b`"))', "I({4} != 'c\")')"],
]


@pytest.mark.parametrize("seed", range(30))
def test_neither_a_columns_name_nor_the_other_rows_change_a_prediction(seed):
    rng = np.random.default_rng(seed)
    template = " + ".join(rng.choice(pieces) for pieces in PIECES)
    names = [ODD_NAMES[(seed + step) % len(ODD_NAMES)] for step in rng.permutation(5)]
    expected = fit(FRAME, "y", formula=template.format(*FRAME.columns)).predict(FRAME)
    odd = FRAME.set_axis([*names, "y"], axis="columns")
    model = fit(odd, "y", formula=template.format(*(f"`{name}`" for name in names)))
    assert model.predict(odd) == pytest.approx(expected, rel=1e-9)
    assert expected.sum() == pytest.approx(FRAME["y"].sum())  # so these are the fitted values
    model = pickle.loads(pickle.dumps(model))
    for rows in (rng.choice(400, size) for size in (1, 2, 7)):
        assert model.predict(odd.iloc[rows, ::-1]) == pytest.approx(expected[rows], rel=1e-9)


def test_a_repeated_transform_matches_statsmodels_in_measure_and_the_classifier():
    formula, one = "age + I(center(age) * center(age))", FRAME.iloc[[7]]
    expected = smf.logit("y ~ age + I(age**2)", FRAME).fit(disp=0).predict(one).tolist()
    model = LogisticClassifier("cross_entropy", formula=formula).fit(FRAME, FRAME["y"])
    assert model.predict_proba(one)[:, 1] == pytest.approx(expected)
    result = measure(FRAME, "y", formula=formula)
    assert result.predict(one) == pytest.approx(result.predict(FRAME)[[7]])


@pytest.mark.parametrize(
    "name, formula, terms",
    [
        ("Treatment", "C(Treatment, Treatment(3))", ["C(Treatment, Treatment(3))[T.1]"]),
        ("class", "C(`class`)", ["C(`class`)[T.2]"]),
        ("class", "C(class)", ["C(class)[T.2]"]),
        ("C", "C(C)", ["C(C)[T.2]"]),
        ("Intercept", "Intercept", ["Intercept"]),
        ("Sepal.Length", "log(sepal.length+1)", ["log(sepal.length + 1)"]),
        ("kg/m²", "`kg/m²` + age:log(`kg/m²`)", ["kg/m²", "age:log(`kg/m²`)"]),
        ("arm", "ARM + {arm**2}", ["ARM", "arm ** 2"]),
        ("arm", "band %in% arm", ["arm", 'arm:band[T.c")]']),
    ],
)
def test_terms_are_named_in_the_users_words(name, formula, terms):
    model = fit(FRAME.rename(columns={"arm": name}), "y", formula=formula)
    assert model.terms[: len(terms)] == terms


def test_a_removed_column_is_found_in_any_case_and_takes_no_namesake_with_it():
    frame = FRAME[["age", "stay", "y"]]
    assert fit(frame, "y", formula=". - Stay").terms == ["age"]
    assert entropy(measure(frame, "y", formula=". - Stay - y"))["gain"] == pytest.approx(
        entropy(measure(frame, "y", ["age"]))["gain"]
    )
    both = frame.assign(Stay=FRAME["dose"])
    assert fit(both, "y", formula=". - Stay").terms == ["age", "stay"]
    assert "stay" in set(measure(both, "y", formula=". - Stay").coefficients["term"])


@pytest.mark.parametrize(
    "formula, advice, mended",
    [
        ("age + age**2", r"'age \*\* 2' does nothing.* I\(age\*\*2\)", "age + I(age**2)"),
        ("age + log(age)^3", r"write I\(log\(age\)\*\*3\)", "age + I(log(age)**3)"),
        ("stay * age * age", r"write I\(age\*\*2\)", "stay * age * I(age**2)"),
        ("age + age:age", r"'age : age' does nothing", "age + I(age**2)"),
        ("(age + stay)**1", "Leave out what is repeated", "age + stay"),
        (". - stya", "'- stya' does nothing.* Did you mean '- stay'", ". - stay"),
        (". - (age + stya)", "Did you mean '- stay'", ". - (age + stay)"),
        ("-stay + age", "no such term comes before it. Leave it out", "age"),
        ("age * stay - age:dose", "'- age:dose' does nothing", "age * stay - stay:age"),
    ],
)
def test_a_part_that_does_nothing_is_refused_with_a_fix_that_works(formula, advice, mended):
    for use in (fit, measure):
        with pytest.raises(ValueError, match=advice):
            use(FRAME, "y", formula=formula)
    assert fit(FRAME, "y", formula=mended).status == "ok"


def test_a_pilots_formula_is_checked_too():
    with pytest.raises(ValueError, match="does nothing"):
        sample_size(
            population={"file": FRAME, "outcome": "y", "formula": "age + age**2"},
            calibration_slope=0.9,
        )


@pytest.mark.parametrize(
    "term",
    [
        *("I(age - age[0])", "I(age[::-1])", "I(age * (age @ age))", "I(age - age.mean())"),
        *("I(age * (3 in arm))", "I(age * np.vecdot(age, age))", "np.add(age, 1, stay)"),
        *("np.log(age, out=stay)", "np.where(age > 0)", "scale(age, center=stay)"),
        *("C(arm, levels=arm)", "I(age if arm else 0)", "I(age + [1, 2])", "np.cumsum(age)"),
    ],
)
def test_a_term_that_would_depend_on_other_rows_is_refused(term):
    with pytest.raises(ValueError, match=r"formula('s np.\w+ takes| cannot| has no func| is \w+;)"):
        fit(FRAME, "y", formula=term)


@pytest.mark.parametrize(
    "template",
    [
        "I(age + len([{call}]))",
        "center({call}) ~ age",
        "age + %{call}%",
        "age + {{{call}}}",
        "I(age * ('`' != {call} != '`'))",
        "bs(age, df=4, extrapolation='\"] + {call} + [\"')",
        "I(age * (f'{{{call}}}' != ''))",
    ],
)
def test_no_other_function_is_run(template, capsys):
    call = "print(1234 + 1)"
    hidden = f"' != {call} != '"  # the text between the backticks above
    for use in (fit, measure):
        with pytest.raises(ValueError, match=r"formula"):
            use(FRAME.assign(**{hidden: 1.0, call: 1.0}), "y", formula=template.format(call=call))
    assert "1235" not in capsys.readouterr().out


def test_any_jumble_of_a_formulas_pieces_is_fitted_or_refused_in_the_users_words(capsys):
    rng = np.random.default_rng(0)
    pieces = [*"+++-*:/^~|.()[]{}%`'\\,012", "**", " age ", " band ", "C(arm)", "I(", "print(age)"]
    for _ in range(600):
        formula = "age" + "".join(rng.choice(pieces, rng.integers(1, 6)))
        try:
            said = " ".join(fit(FRAME[:60], "y", "ridge", formula=formula).terms)
        except ValueError as error:
            said = str(error)
        assert "_word" not in said, formula
        assert "_factor" not in said, formula
    assert not capsys.readouterr().out
