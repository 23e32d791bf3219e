"""What the commands tell their user: options as they are typed, and effects that can be read."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import noiselevel
from noiselevel import measure
from noiselevel.cli import main
from noiselevel.errors import Refusal
from running import ROOT
from tables import clinic, of, words

FRAME = clinic().drop(columns="seen")


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run a command beside t.csv, and give what it printed or its refusal on one line."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, frame=FRAME):
        frame.to_csv("t.csv", index=False)
        monkeypatch.setattr(sys, "argv", ["noiselevel", *line.split(), *more])
        try:
            main()
        except SystemExit as refusal:
            return str(refusal)
        return " ".join(capsys.readouterr().out.split())

    return run


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("measure t.csv --outcome y --independent --group ward", "--independent and --group"),
        ("size t.csv --outcome y --se 0.1", "name it with --test;"),
        ("size t.csv --outcome y --power 0.8", "give the --odds-ratio that"),
        ("size t.csv --n 100", "either --outcome, the column of its events, or --risk"),
        ("size t.csv --outcome y --predictors ward --n 100", "Give the --auc that"),
        ("size --prevalence 0.1", "--power, --se, --calibration-slope or --assurance"),
    ],
)
def test_a_refusal_names_options_with_their_dashes(command, line, said):
    assert said in command(line)
    with pytest.raises(Refusal, match="`independent` and `group`"):  # and Python's never does
        measure(FRAME, "y", independent=True, group="ward")


@pytest.mark.slow
def test_a_summary_has_dashes_in_its_options_and_none_in_the_users_names(command):
    frame = FRAME.rename(columns={"age": "time"}).assign(**{"`exclude`": FRAME["y"]})
    said = command("measure t.csv --outcome y", frame=frame)
    assert "given away by '`exclude`'." in said
    assert "belongs under --exclude." in said
    assert "belongs under `exclude`." in words(measure(frame, "y"))
    said = command("measure t.csv --outcome y --formula log(`time`)", frame=frame.iloc[:, :-1])
    assert "log(`time`)" in said


def test_every_option_that_a_message_names_is_one_of_a_command(command, capsys):
    command("measure --help"), command("size --help")
    offered = set(re.findall(r"--([a-z-]+)", capsys.readouterr().out))
    source = "".join(f.read_text() for f in Path(noiselevel.__file__).parent.rglob("*.py"))
    named = {name.replace("_", "-") for name in re.findall(r"\{option\('(\w+)'\)", source)}
    assert {"exclude", "auc", "independent"} <= named <= offered


@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ("--test site", "'site[north]', 'site[west]'"),
        ("--formula C(ward) --test ward", "'C(ward)[T.2]', 'C(ward)[T.3]'"),
    ],
)
def test_a_category_to_test_is_answered_with_its_terms(command, options, terms):
    said = command(f"size t.csv --outcome y --se 0.1 {options}")
    assert "which is fitted as 2 terms" in said
    assert said.endswith(f"set --test to one of these: {terms}")


def test_dropped_rows_come_with_the_option_that_keeps_them(command):
    frame = FRAME.assign(age=FRAME["age"].mask(np.arange(600) < 60))
    assert "set --gaps to 'keep'" in command("measure t.csv --outcome y", frame=frame)
    assert "in 600 rows" in words(measure(frame, "y", gaps="keep"))
    assert "'keep'" not in words(measure(frame, "y", gaps="drop"))
    no_outcome = FRAME.assign(y=FRAME["y"].mask(np.arange(600) < 60))
    assert "'keep'" not in words(measure(no_outcome, "y"))


@pytest.mark.parametrize("curve", ["bs(age, df=3)", "poly(age, 3)", "cr(age, df=4)"])
def test_a_curve_is_one_line_with_its_joint_test(curve):
    result = measure(FRAME, "y", formula=f"{curve} + C(site)")
    (line,) = [line for line in result.summary.splitlines() if line.startswith(f"  {curve}")]
    assert line.split()[-6:-1] == ["a", "curve", "of", "3", "terms"]
    rows = of(result, "cross_entropy").query("variable == @curve")
    assert len(rows) == 3
    same = curve.replace("poly(age, 3)", "bs(age, df=3)")  # both span the cubics
    same = same.replace("cr(age, df=4)", "cr(age, df=3, constraints='center')")
    whole, without = (smf.logit(f"y ~ site{more}", FRAME).fit(disp=0) for more in (f"+{same}", ""))
    p = stats.chi2.sf(2 * (whole.llf - without.llf), 3)
    assert float(line.split()[-1]) == pytest.approx(p, rel=0.5)  # it is shown to one digit
    assert rows["joint_p_value"].iloc[0] == pytest.approx(p, rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "labels"), [("bs(age, df=4) + ward", ["ward"]), ("poly(age, 1)", None)]
)
def test_the_figure_draws_no_effect_for_a_curve(formula, labels):
    ax = measure(FRAME, "y", formula=formula).plot().axes[-1]
    assert ([label.get_text() for label in ax.get_yticklabels()] if ax.axison else None) == labels


@pytest.mark.parametrize(
    ("formula", "references"),
    [
        ("site + C(ward)", "'east' for 'site', '1' for 'C(ward)'."),
        ("C(ward, Treatment(2)) * age", "'2' for 'C(ward, Treatment(2))'."),
        ("age + age:site", "'east' for 'site'."),
        ("age:site", None),  # each level has its own slope
        ("C(site, Sum)", None),
    ],
)
def test_a_formulas_reference_levels_are_named(formula, references):
    said = words(measure(FRAME, "y", formula=formula))
    assert f"compared with {references}" in said if references else "compared with" not in said


@pytest.mark.parametrize("events", [1_000_500, 1_003_000, 2_004_000])
def test_an_odds_ratio_is_told_from_its_limits(events):
    cases = np.array([events, 1_000_000, 1_000_000, 1_000_000]) * 100
    frame = pd.DataFrame({"x": [1, 1, 0, 0], "y": [1, 0, 1, 0], "n": cases})
    summary = measure(frame, "y", counts="n").summary
    ratio, low, high = map(float, re.search(r"\n  x +(\S+) \((\S+) to (\S+)\)", summary).groups())
    assert 1 < low < ratio < high
    reach = 1.96 * np.sqrt((1 / cases).sum())  # Woolf's interval
    assert [low, ratio, high] == pytest.approx(events / 1e6 * np.exp([-reach, 0, reach]), rel=reach)


@pytest.mark.slow
def test_the_manual_lists_the_columns_that_size_writes(command):
    command("size --prevalence 0.2 --odds-ratio 2 --n 200 --power 0.8 --thresholds 0.2 --out o")
    page = (
        (ROOT / "docs/reference/outputs.md")
        .read_text()
        .split("## Files of `size`")[1]
        .split("\n## ")[0]
    )
    listed = {}
    for name, columns in re.findall(r"^\| (\S+\.csv )?\| (`.*?) \|", page, re.MULTILINE):
        table = listed.setdefault(name.strip(), set()) if name else list(listed.values())[-1]
        table.update(re.findall(r"`(\w+)`", columns))
    assert listed == {file.name: set(pd.read_csv(file)) for file in Path("o").glob("*.csv")}
