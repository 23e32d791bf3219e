"""The verdicts as Markdown, and as reStructuredText for the report's first page."""

from noiselevel.claims.evidence import Finding
from noiselevel.claims.verdicts import Verdict

_PREFACE = (
    'Claims 1 to 9 are from the post "Noise level and imbalance" (2015), and 10 and 11 from Akash '
    'Garg\'s note "MSE loss and classification problems" (2020). The post does not give its θ, λ, '
    "grid, draws or optimiser, so a verdict is about the model that it states, not about its "
    "plots. Every verdict is computed from this run's tables, under the exact calibration if the "
    "run has it. Noise levels are root squared errors, and ± gives a Monte Carlo standard error."
)


def _bullet(case: str, finding: Finding) -> str:
    return f"- **{finding.verdict}**{f' ({case})' if case else ''}. {finding.text}"


def summary_table(verdicts: list[Verdict]) -> str:
    rows = [f"| {v.claim.number} | {v.claim.statement} | {v.summary} |" for v in verdicts]
    return "\n".join(["| # | Claim | Verdict |", "|---|---|---|", *rows])


def markdown(verdicts: list[Verdict]) -> str:
    blocks = ["# Claims", _PREFACE, summary_table(verdicts)]
    for verdict in verdicts:
        claim = verdict.claim
        links = ", ".join(f"[{name}](figures/{name}.png)" for name in verdict.figures)
        blocks += [
            f"## {claim.number}. {claim.statement}",
            f"Criterion: {claim.criterion}",
            "\n".join(_bullet(*finding) for finding in verdict.findings),
            *([f"Plots: {links}"] if links else []),
        ]
    return "\n\n".join(blocks) + "\n"


def restructured(verdicts: list[Verdict]) -> str:
    blocks = [_PREFACE]
    for verdict in verdicts:
        claim = verdict.claim
        links = ", ".join(f"`{name}.png`_" for name in verdict.figures)
        blocks += [
            f"**{claim.number}. {claim.statement}**",
            # A name that ends in an underscore would be read as a link.
            "\n".join(_bullet(*finding) for finding in verdict.findings).replace("_", r"\_"),
            f"*Criterion:* {claim.criterion}" + (f" *Plots:* {links}" if links else ""),
        ]
    return "\n\n".join(blocks) + "\n"
