"""The verdicts as Markdown, and as reStructuredText for the report's first page."""

from noiselevel.post.claims.claim import AT_MOST_MONTE_CARLO, ONLY_MONTE_CARLO, UNTESTED
from noiselevel.post.claims.verdicts import Verdict
from noiselevel.report.wording import counted

_SOURCES = (
    'Claims 1 to 9 are from the post "Noise level and imbalance" (2015), and 10 and 11 from Akash '
    'Garg\'s note "MSE loss and classification problems" (2020). The post studies a normal '
    "predictor, the logit link and a fixed λ, so a verdict on any other model shows how far a "
    "claim carries and is no mark against the post. It does not give its θ, λ, grid, draws or "
    "optimiser, so a verdict is about the model that it states, and not about its plots. Every "
    "verdict is computed from this run's tables."
)
_TERMS = [
    "**The model.** Y is 1 with probability F(θσ_n X + κ), where F is logistic unless another "
    "link is named. The *scaling* σ_n is constant, or grows with the sample size n: *slowly* if "
    "less than sqrt(ln n) does, and *rapidly* if more. The intercept κ is set so that n "
    "observations hold λ positives on average (λ_n, if that changes with n).",
    "**The two κ.** The *exact κ* is solved for, and *the post's κ* comes from its approximate "
    "formula (the lognormal intercept rule). A finding that names neither uses the exact κ, if "
    "the run has it for that model.",
    "**Noise** is root mean squared error in predicting Y. The *noise at truth* is that of the "
    "true probabilities. The *noise level* is that of the best logistic line, whose parameters "
    "are θ_opt and λ_opt.",
    "**Exact** values come from numerical integration, and *Monte Carlo* values from random draws "
    "of (X, Y), as in the post. RMSE is the root mean squared error of an estimate of θ, and ± "
    "gives a simulation's standard error.",
    f'**Verdicts.** "{ONLY_MONTE_CARLO}" means that the effect shows in Monte Carlo values but '
    f'not in exact ones. "{AT_MOST_MONTE_CARLO}" means that it is absent from the exact values, '
    f'and this run cannot test the others. "{UNTESTED}" comes with what the settings lack.',
]
_GLOSSARY = "\n".join(f"- {term}" for term in _TERMS)
_MOST_SHOWN = 6  # with more findings, one of each verdict is shown and the rest are folded away


def _bullets(verdict: Verdict) -> tuple[list[str], list[str]]:
    """The findings to show, and those to fold away. Setups with the same finding share a line."""
    setups: dict[tuple[str, str], list[str]] = {}
    for setup, finding in verdict.findings:
        setups.setdefault((finding.verdict, finding.text), []).append(setup)
    shown, folded, seen = list[str](), list[str](), set[str]()
    for (outcome, text), names in setups.items():
        name = "every case" if len(setups) == 1 < len(names) else "; ".join(names)
        line = f"- **{outcome}**{f' ({name})' if name else ''}. {text}"
        (folded if len(setups) > _MOST_SHOWN and outcome in seen else shown).append(line)
        seen.add(outcome)
    return shown, folded


def summary_table(verdicts: list[Verdict]) -> str:
    rows = [f"| {v.claim.number} | {v.claim.statement} | {v.summary} |" for v in verdicts]
    return "\n".join(["| # | Claim | Verdict |", "|---|---|---|", *rows])


def markdown(verdicts: list[Verdict], suffix: str = "png") -> str:
    blocks = ["# Claims", _SOURCES, summary_table(verdicts), _GLOSSARY]
    for verdict in verdicts:
        claim, (shown, folded) = verdict.claim, _bullets(verdict)
        blocks += [f"## {claim.number}. {claim.statement}", f"Criterion: {claim.criterion}"]
        blocks.append("\n".join(shown))
        if folded:
            more = counted(len(folded), "more finding")
            blocks += [f"<details><summary>{more}</summary>", "\n".join(folded), "</details>"]
        if verdict.figures:
            links = (f"[{name}](figures/{name}.{suffix})" for name in verdict.figures)
            blocks.append(f"Plots: {', '.join(links)}")
    return "\n\n".join(blocks) + "\n"


def restructured(verdicts: list[Verdict]) -> str:
    blocks = [_SOURCES, _GLOSSARY]
    for verdict in verdicts:
        claim, (shown, folded) = verdict.claim, _bullets(verdict)
        blocks += [f"**{claim.number}. {claim.statement}**", _escaped("\n".join(shown))]
        if folded:
            more = counted(len(folded), "more finding")
            blocks.append(_escaped(f"claims.md has {more}. In all: {verdict.summary}."))
        links = ", ".join(f"`{name}.png`_" for name in verdict.figures)
        blocks.append(f"*Criterion:* {claim.criterion}" + (f" *Plots:* {links}" if links else ""))
    return "\n\n".join(blocks) + "\n"


def _escaped(text: str) -> str:
    """Escape underscores and bars, which reStructuredText reads as links and substitutions."""
    return text.replace("_", r"\_").replace("|", r"\|")
