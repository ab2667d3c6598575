"""How two candidates differ: on its own, as a scorecard's section, and as a dry run."""

from collections.abc import Iterator, Sequence

from pairwise.records.results.explanations import Explanation, ExplanationPlan, Frequency, Trait
from pairwise.records.results.rankings import WinRate
from pairwise.report.outline import (
    Block,
    Case,
    Cell,
    Detail,
    Heading,
    Outline,
    Paragraph,
    Section,
    Table,
    paragraphs,
    warnings,
)
from pairwise.report.wording import count, dollars, estimated, span, spent


def explanation_outline(found: Explanation) -> Outline:
    ending = [Paragraph(f"Cost of explaining these two so far: {spent(found.spend, 'call')}.")]
    if found.status == "incomplete":
        ending += paragraphs(["What was paid for is stored. Run the command again to go on."])
    return Outline(
        _answer(found),
        beside=[*_findings(found)],
        sections=[
            Section("What was tested", paragraphs(_method(found))),
            Section("Example pairs", [*_examples(found)], detail=True),
        ],
        ending=ending,
        more="Add --detail for example pairs.",
    )


def explanation_sections(stored: Sequence[Explanation]) -> Iterator[Section]:
    for number, found in enumerate(stored, 1):
        blocks = [_answer(found), *_findings(found), *paragraphs(_method(found), "quiet")]
        if examples := [*_examples(found)]:
            blocks.append(Detail("Example pairs", examples))
        title = f"How {found.candidate} and {found.opponent} differ"
        yield Section(title, blocks, detail=True, key=f"explanation-{number}")


def plan_outline(plan: ExplanationPlan) -> Outline:
    subject = f"Explaining {plan.candidate} and {plan.opponent}"
    tasks = count(plan.tasks, "task")
    steps = [f"Length, formatting, refusals, tool calls and errors are counted on {tasks}."]
    if plan.model:
        steps.append(
            f"{plan.model} proposes traits from {count(plan.proposal_tasks, 'task')}, and measures "
            f"them on {plan.measured_tasks:,} others, in both orders."
        )
    if plan.spend.calls:
        steps.append(f"Spent on these two so far: {spent(plan.spend, 'call')}.")
    answer = f"{subject} takes no call."
    if plan.calls:
        answer = (
            f"{subject} takes up to {count(plan.calls, 'call')} and "
            f"{plan.input_tokens + plan.output_tokens:,} tokens, {estimated(plan.cost)}."
        )
    return Outline(
        Paragraph(answer),
        beside=[*paragraphs([*steps, *plan.notes]), *warnings(_over_budget(plan))],
        ending=[Paragraph("This was a dry run: nothing was called or stored.", "quiet")],
    )


def _over_budget(plan: ExplanationPlan) -> Iterator[str]:
    calls, cost = plan.budget.max_calls, plan.budget.max_cost
    if plan.calls and calls and plan.spend.calls + plan.calls > calls:
        yield f"The budget of {count(calls, 'call')} may stop it. Raise --max-calls."
    if plan.cost and cost and plan.spend.cost + plan.cost > cost:
        yield f"The budget of {dollars(cost)} may stop it. Raise --max-cost."


def _answer(found: Explanation) -> Paragraph:
    both = f"{found.candidate} and {found.opponent}"
    if found.status == "running":
        return Paragraph(f"{both} are being explained. So far, traits were only counted.")
    if found.status == "incomplete":
        return Paragraph(f"The explanation of {both} is incomplete. {found.stopped}", "warn")
    if not found.traits:
        return Paragraph(f"No difference between {both} was found.")
    return Paragraph(f"{both} differ in {count(len(found.traits), 'trait')}.")


def _findings(found: Explanation) -> Iterator[Block]:
    yield from paragraphs(found.notes, "warn")
    for name in found.candidate, found.opponent:
        if traits := [trait for trait in found.traits if trait.more_in == name]:
            yield Heading(f"More often in the outputs of {name}")
            yield _table(found, traits)
    if found.traits:
        legend = "Each figure has its 95% interval."
        if any(trait.wins_with for trait in found.traits):
            legend += (
                ' "Wins with it" is how often that candidate wins where only its output has the '
                'trait, and "otherwise" how often it wins the other pairs. A trait can go with '
                "winning or losing without being the cause."
            )
        yield Paragraph(legend, "quiet")
    elif found.status == "complete":
        yield Paragraph("They may still differ in a way that is rare, or that was not tested.")


def _table(found: Explanation, traits: Sequence[Trait]) -> Table:
    headers = "the output ...", f">{found.candidate}", f">{found.opponent}"
    headers_of_wins = ">wins with it", ">otherwise"
    width = 5 if any(trait.wins_with for trait in traits) else 3
    rows = (
        (Cell(_name(t)), *map(_share, (t.candidate, t.opponent, t.wins_with, t.wins_otherwise)))
        for t in traits
    )
    return Table((*headers, *headers_of_wins)[:width], tuple(row[:width] for row in rows))


def _method(found: Explanation) -> Iterator[str]:
    if lengths := found.median_characters:
        yield (
            f"The median output has {count(lengths[0], 'character')} from {found.candidate}, and "
            f"{lengths[1]:,} from {found.opponent}."
        )
    tasks = count(found.tasks, "task")
    held = sum(trait.source == "model" for trait in found.traits)
    yield (
        f"Length, formatting, refusals, tool calls and errors were counted on {tasks}: "
        f"{len(found.traits) - held or 'none'} of {found.counted} traits differed beyond chance."
    )
    if found.status != "complete":
        return
    read = f"{found.model} read {count(found.proposal_tasks, 'task')} and proposed"
    if found.measured_tasks:
        quoted = " Its words are in quotes." if held else ""
        yield (
            f"{read} {count(found.proposed, 'trait')}, of which {held or 'none'} held up on "
            f"{count(found.measured_tasks, 'other task')}.{quoted}"
        )
    elif found.proposed:
        yield f"{read} {count(found.proposed, 'trait')}, but could not measure any."
    elif found.model:
        yield f"{read} no trait."


def _examples(found: Explanation) -> Iterator[Block]:
    for trait in found.traits:
        other = found.opponent if trait.more_in == found.candidate else found.candidate
        yield Heading(f"The output {_name(trait)}")
        for each in trait.examples:
            where = f"Task {each.task}" + (f", trial {each.trial}" if each.trial else "")
            title = f"{where}: A ({trait.more_in}) has the trait, and B ({other}) does not"
            yield Case(title, (), texts=(each.prompt, each.shows, each.lacks))


def _name(trait: Trait) -> str:
    return f'"{trait.text}"' if trait.source == "model" else trait.text


def _share(figure: Frequency | WinRate | None) -> Cell:
    if figure is None:
        return Cell("no pairs", tone="quiet")
    interval = "too few" if figure.low is None else span(figure.low, figure.high)
    return Cell(f"{figure.rate:.0%}", interval)
