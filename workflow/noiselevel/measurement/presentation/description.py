"""The paragraph that describes the table: its events, its design and what preparation found."""

from noiselevel.data.cases import Cases
from noiselevel.data.notices import sentence
from noiselevel.data.table import Table
from noiselevel.report.wording import counted, percent, quoted


def describe(table: Table, cases: Cases) -> list[str]:
    options = table.options
    events, size = table.count[table.y].sum(), table.count.sum()
    unit = "trial" if options.trials else "case" if options.counts else "row"
    words = [
        f"{quoted(table.outcome)} has {counted(events, 'event')} in {counted(size, unit)} "
        f"({percent(events / size, digits=3)})."
    ]
    if options.prevalence is not None or options.weights is not None:
        words.append(f"They are weighted to a population rate of {percent(cases.rate, digits=3)}.")
    if table.later is not None:
        later, earlier = table.count * table.later, table.count * ~table.later
        rates = [percent(count @ table.y / count.sum(), digits=3) for count in (later, earlier)]
        unweighted = "" if options.weights is None else " (both before weighting)"
        words.append(
            f"The last {later.sum():,.0f} by {quoted(options.time)} are held out. Their rate is "
            f"{rates[0]}, and the base rate is that of the earlier ones, {rates[1]}{unweighted}."
        )
    return [*words, *map(sentence, table.notices)]
