"""Judge every claim for every θ, λ and scaling that it concerns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from noiselevel.claims import learning, noise
from noiselevel.claims.evidence import UNTESTED, Claim, Evidence, Finding, Untestable, regime
from noiselevel.tables import Tables, only

CLAIMS = sorted(noise.CLAIMS + learning.CLAIMS, key=lambda claim: claim.number)


class Verdict(NamedTuple):
    claim: Claim
    findings: list[tuple[str, Finding]]  # each with the case that it is for
    figures: list[str]

    @property
    def summary(self) -> str:
        cases: dict[str, list[str]] = {}
        for case, finding in self.findings:
            cases.setdefault(finding.verdict, []).append(case)
        if len(cases) == 1:
            return next(iter(cases))
        if len(self.findings) > 4:
            total = len(self.findings)
            return "; ".join(f"{word} in {len(c)} of {total} cases" for word, c in cases.items())
        return "; ".join(f"{word} ({'; '.join(c)})" for word, c in cases.items())


def judge(tables: Tables, scalings: list[dict[str, Any]]) -> list[Verdict]:
    regimes = {scaling["name"]: regime(scaling) for scaling in scalings}
    pairs = tables["population"][["theta", "lambda"]].drop_duplicates().to_numpy().tolist()
    by_pair = {(theta, lam): only(tables, theta=theta, **{"lambda": lam}) for theta, lam in pairs}

    def findings(claim: Claim, names: list[str]) -> Iterator[tuple[str, Finding]]:
        if not names:
            yield "", Finding(UNTESTED, f"It needs a {claim.scope} scaling.")
        for theta, lam in pairs[:1] if claim.scope == "once" else pairs:
            for name in names:
                case = [name] * (claim.scope not in ("pooled", "once"))
                case += [f"θ = {theta:g}, λ = {lam:g}"] * (len(pairs) > 1 and claim.scope != "once")
                try:
                    finding = claim.judge(Evidence(by_pair[theta, lam], regimes, theta, lam, name))
                except Untestable as reason:
                    finding = Finding(UNTESTED, str(reason))
                yield ", ".join(case), finding

    verdicts = []
    for claim in CLAIMS:
        if claim.scope in ("pooled", "once"):
            names = [min(regimes, key=lambda name: regimes[name] != "constant")]
        else:
            names = [name for name, kind in regimes.items() if claim.scope in (kind, "each")]
        figures = [f for figure in claim.figures for f in (names if figure == "{}" else [figure])]
        verdicts.append(Verdict(claim, list(findings(claim, names)), figures))
    return verdicts
