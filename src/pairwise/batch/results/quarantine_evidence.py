"""Gather what a reviewer needs of a judge that failed, while the driver still has it at hand."""

from collections.abc import Iterator, Mapping, Sequence

from pairwise.batch.attempt import Attempt
from pairwise.batch.judging.judge_run import Judging
from pairwise.batch.judging.reuse import FEWEST_KEPT
from pairwise.batch.judging.version_state import Member
from pairwise.checks.drift_onset import InterleavedCall, calls_before_drift, timeline
from pairwise.checks.interleaved_anchors import INTERLEAVED
from pairwise.checks.model_names import model_name_warning
from pairwise.checks.registry import fault
from pairwise.judges.version_diff import version_diff
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Alarm, Evidence, JudgeHealth
from pairwise.records.judging.pairs import Failure, Verdict
from pairwise.records.review.quarantines import FiredCheck, JudgeTrouble, Onset
from pairwise.records.versions.summaries import VersionDiff

_COMMON = 0.8
"""The share of wrong answers that makes a pattern."""


def trouble_of(judging: Judging, attempt: Attempt) -> tuple[JudgeTrouble, set[str]]:
    """The evidence, and the keys of the verdicts that came after the last passing check."""
    member, health = judging.member, judging.health
    anchors = {anchor.id: anchor for anchor in attempt.inputs.anchors}
    keys, answers = _course(member, anchors, attempt)
    # An earlier release means that no check of this batch has vouched for the judge since.
    passed = 0 if member.waivers else calls_before_drift(health, answers, member.judge.concurrency)
    verdicts, later = sum(map(bool, keys[:passed])), set(filter(None, keys[passed:]))
    noticed = (verdicts + len(later)) // 2
    diff = _diff(member, attempt)
    models = member.kept.baseline.reported_models if member.kept else ()
    trouble = JudgeTrouble(
        name=member.name,
        version=member.version,
        model=member.judge.model,
        objection=member.objection(attempt.lease.batch),
        checks=tuple(_fired(alarm, anchors) for alarm in health.alarms),
        not_run=() if member.changed else health.alarms[-1].not_run,
        anchors=health.anchors,
        baseline_anchors=health.baseline_anchors,
        changes=tuple(_changes(judging, diff, models)),
        diff=diff,
        reported_models=judging.reported_models,
        baseline_models=models,
        onset=Onset(
            summary=_when(health, verdicts // 2, noticed),
            sound_pairs=verdicts // 2,
            noticed_after=noticed,
            timeline=timeline(health, answers),
            reusable_verdicts=verdicts if verdicts >= FEWEST_KEPT else 0,
        ),
    )
    return trouble, later


def _course(
    member: Member, anchors: Mapping[str, Anchor], attempt: Attempt
) -> tuple[list[str | None], list[InterleavedCall]]:
    """The key of each call on a real pair (None if it failed), and the anchors among them."""
    keys: list[str | None] = []
    answers = []
    for item in attempt.store.quarantines.course(attempt.lease.batch, member.name, INTERLEAVED):
        if item is None or isinstance(item, str):
            keys.append(item)
        elif not (isinstance(reply := item.reply, Failure) and reply.kind == "unavailable"):
            winner = reply.unswapped(item.swapped) if isinstance(reply, Verdict) else None
            answers.append(
                InterleavedCall(len(keys), winner == anchors[item.subject].expected_winner)
            )
    return keys, answers


def _when(health: JudgeHealth, passed: int, noticed: int) -> str:
    if not noticed:
        return "It began before this batch: the judge failed before it was asked about any pair."
    if passed >= noticed:
        return f"It began after the last of {noticed:,} pairs, as far as the checks can tell."
    last_passed = f"after pair {passed:,}, where the checks last passed"
    since = last_passed if passed else "after the checks at the start"
    found = f"It began {since}, and was noticed after pair {noticed:,}."
    if all(fault(alarm.check).on_real_pairs for alarm in health.alarms):
        found += " The known answers did not show it, so they cannot narrow that down."
    return found


def _fired(alarm: Alarm, anchors: Mapping[str, Anchor]) -> FiredCheck:
    known = {} if fault(alarm.check).on_real_pairs else anchors
    flips = [_with_texts(item, known.get(item.subject)) for item in alarm.evidence]
    flips.sort(key=lambda flip: (not flip.critical, flip.earlier != flip.expected))
    said = alarm.model_dump(include={"check", "stage", "after_pairs", "message"})
    return FiredCheck(**said, pattern=_pattern(flips), flips=tuple(flips))


def _with_texts(item: Evidence, anchor: Anchor | None) -> Evidence:
    return item.with_texts(anchor.pair) if anchor and not item.task else item


def _pattern(flips: Sequence[Evidence]) -> str:
    def chose(flip: Evidence, side: bool) -> bool:
        return flip.answered == ("B" if side else "A")

    unequal = [flip for flip in flips if len(flip.a) != len(flip.b)]
    counts = {
        "were unusable replies": sum(flip.answered is None for flip in flips),
        "were ties": sum(flip.answered == "tie" for flip in flips),
        "chose the output shown first": sum(chose(flip, flip.swapped) for flip in flips),
        "chose the output shown second": sum(chose(flip, not flip.swapped) for flip in flips),
        "chose the longer output": sum(chose(f, len(f.b) > len(f.a)) for f in unequal),
        "chose the shorter output": sum(chose(f, len(f.b) < len(f.a)) for f in unequal),
    }
    what = max(counts, key=lambda each: counts[each])
    if len(flips) < 5 or counts[what] < _COMMON * len(flips):
        return ""
    return f"{counts[what]:,} of the {len(flips):,} wrong answers {what}."


def _diff(member: Member, attempt: Attempt) -> VersionDiff | None:
    judges, file = attempt.store.judges, attempt.setup.baselines
    if member.kept:
        before = member.kept.baseline.version
    else:
        uses = reversed(judges.uses(member.name))
        before = next((use.version for use in uses if use.status == "trusted"), member.version)
    known = [*judges.versions(), *(c.version for c in (file.credentials if file else {}).values())]
    old = next((v for v in known if v and (v.name, v.version) == (member.name, before)), None)
    return version_diff(old, member.as_version()) if old and before != member.version else None


def _changes(judging: Judging, diff: VersionDiff | None, models: Sequence[str]) -> Iterator[str]:
    member = judging.member
    if diff:
        changed = ", ".join(diff.changed)
        yield f"Its settings changed from version {diff.before} to {diff.after}: {changed}."
    elif member.kept is None:
        yield "This version has no earlier run to compare with."
    elif member.kept.baseline.version != member.version:
        yield f"Its settings differ from those of version {member.kept.baseline.version}."
    else:
        yield "Its settings are the same as before, so any change is on the server's side."
    if renamed := model_name_warning(judging.reported_models, models):
        yield renamed
    elif names := ", ".join(judging.reported_models):
        yield f"The server reports the model as {names}{', as before' * bool(models)}."
    yield from judging.health.warnings
