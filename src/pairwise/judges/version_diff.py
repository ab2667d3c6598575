"""What differs between two versions of a judge."""

import difflib

from pairwise.records.versions.history import JudgeVersion
from pairwise.records.versions.summaries import SettingChange, VersionDiff


def version_diff(before: JudgeVersion, after: JudgeVersion) -> VersionDiff:
    old, new = dict(before.settings), dict(after.settings)
    old_lines, new_lines = (str(settings.pop("packet")).split("\n") for settings in (old, new))
    packet = difflib.unified_diff(old_lines, new_lines, before.version, after.version, lineterm="")
    return VersionDiff(
        before=before.version,
        after=after.version,
        settings=tuple(
            SettingChange(setting=name, before=old.get(name), after=new.get(name))
            for name in old | new
            if old.get(name) != new.get(name)
        ),
        packet=tuple(packet),
    )
