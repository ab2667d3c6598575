"""Find secrets that have no form of their own, by the name in front of them.

`verifiers.secrets` leaves these out, since a false alarm there loses a pair. Here a miss costs
more than a false alarm.
"""

import re

from pairwise.sampling.masking.addresses import Spans

_NAMED = re.compile(
    r"""(?P<name>pass(?:word|wd|phrase|code)|pwd|secret|token
               |(?:api|access|secret|private|auth|account)[ _-]?key|[?&](?:key|sig|signature))
        (?P<link>\\?["'`*]{0,2}\ {0,3}(?::=|=>|[:=](?!=))\*{0,2}\ {0,3}|\ is:?\ |\ )
        (?:\\?(?P<quote>["'`])(?P<quoted>[^\n]{1,300}?)\\?(?P=quote)
          |(?P<bare>[^\s"'`,;&<>(){}\[\]\\]{4,2000}+)(?![(\[]))""",
    re.I | re.X,
)
_HEADER = re.compile(
    r"""(?:\bbearer|authorization\\?["']?:\ ?\\?["']?(?:basic|token))\ ([\w.~+/=-]{12,4000})
      | cookie\\?["']?:\ ?\\?["']?([\w.-]{1,100}=[^\n"'\\]{1,4000})
      | ://([^\s/:"'<>]{0,200}:[^\s/"'<>]{1,200}|[^\s/:"'<>]{1,200})@
      | \ (?:-u|--user)\ ["']?[\w.@-]{1,100}:([^\s"']{1,200})""",
    re.I | re.X,
)
_PLACEHOLDER = re.compile(r"[$%{<]\D|\[masked|x{4}|\*{3}|\.{3}|your[ _-]", re.I)
_CODE = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w{0,30})+|[a-z]+(_[a-z]+)+\d?|[~.]?/[\w./-]*")


def credentials(text: str) -> Spans:
    for found in _HEADER.finditer(text):
        group = found.lastindex or 0
        if not _PLACEHOLDER.match(found[group]) and not re.fullmatch("[a-z-]{12,}", found[1] or ""):
            yield found.span(group)
    at = 0
    while named := _NAMED.search(text, at):
        start = named.start("quoted" if named["quote"] else "bare")
        value = named["quoted"] if named["quote"] else named["bare"].rstrip(".:?")
        if _is_secret(named, value):
            yield start, (at := start + len(value))
        else:
            # What was taken for a value may be a name itself, or end in one.
            at = max(start, named.end() - 40)


def _is_secret(named: re.Match[str], value: str) -> bool:
    name, link = named["name"], named["link"]
    if not value or _PLACEHOLDER.match(value) or (not named["quote"] and _CODE.fullmatch(value)):
        return False
    has_digit = any(map(str.isdigit, value))
    if name.lower().startswith("p") and not name.lower().startswith("private"):
        if link == " ":
            return has_digit and not value.isdigit() and " " not in value
        if named["quote"]:
            # In `input("Password: ")`, the quote that seems to open a value closes the prompt.
            return not value.startswith((")", ",", " ")) and value.lower() != name.lower()
        in_a_setting = link == "=" and not value.lower().endswith((name.lower(), "none"))
        return has_digit or in_a_setting or bool(re.search(r"[!@#$%^*]\w|\w[@#$%^*]", value))
    # Tokens and keys are also what parsers and tables have, so the value must look the part.
    random = has_digit and len(value) >= (16 if link == " " else 8) and not value.isdigit()
    return " " not in value and (random or (len(value) >= 20 and not value.isupper()))
