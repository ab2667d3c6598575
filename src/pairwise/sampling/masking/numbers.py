"""Find card and phone numbers, and leave dates, amounts and ids alone."""

import re

import phonenumbers

from pairwise.sampling.masking.addresses import Spans

_START = r"(?<![A-Za-z\d])(?<!\d\.)"
_END = r"(?![A-Za-z\d]|\.\d)"

# A lookahead, so that a number in front of a card's does not hide it.
_CARD = re.compile(
    rf"{_START}(?=(\d{{4}}([ .-]{{1,3}})(?:\d{{4}}\2\d{{4}}\2\d{{4}}|\d{{6}}\2\d{{4,5}})"
    rf"|\d{{13,19}}){_END}(\2\d{{3}}{_END})?)"
)
_ISSUED = re.compile(
    r"4\d{12}|(4\d|5[0-8]|2[2-7]|6\d|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|(4\d|62)\d{17}"
)
_SAYS_CARD = re.compile(r"\b(card|visa|mastercard|amex)(?![a-z])\D{0,20}\Z", re.I)

_DIGITS = re.compile(rf"{_START}(?:\+ ?|\(\+?)?\d(?:[ ./()-]{{0,3}}\d){{6,40}}")
_GROUP = re.compile(r"[+(]*+ ?\d+")
_MOST_GROUPS = 8
_NORTH_AMERICAN = re.compile(r"(1[ .-]?)?(\(\d{3}\) ?\d{3}[ .-]?|\d{3}([.-])\d{3}\3)\d{4}")
_SPACED = re.compile(r"(1 )?\d{3} \d{3}[ -]\d{4}")
_WITH_TRUNK_ZERO = re.compile(r"\(?0[1-9]\d{0,3}\)?([ ./-]{1,3}\d{2,8}){1,4}")
_DATE_OR_DECIMAL = re.compile(
    r"(\d{4}([./-])\d\d?\2\d\d?|\d\d?([./-])\d\d?\3(19|20)\d\d)(?!\d)|[+(]*\d+\.\d+\Z"
    r"|\d{1,3}(\.\d{1,3}){3}\Z"
)
_SAYS_PHONE = re.compile(
    r"""(?: (?: (?<![a-z])
                (?: (?:t[eé]l[eé]|cell|home|work)?phone(?:number)? | tel | t[eé]l[eé]f\w{0,9}
                  | mobile | m[oó]vil | cell | celular | fax | whatsapp | sms | my\ number
                  | (?:call|text|ring|reach|contact)\ (?:me|us|him|her|them) )
                (?![a-z])
              | телефон | 电话 | 手机 | 電話 | 전화 ) [^\d\n]{0,24}
          | \b(?:call|dial)\  ) \Z""",
    re.I | re.X,
)


def cards(text: str) -> Spans:
    for found in _CARD.finditer(text):
        start = found.start()
        for end in found.end(3), found.end(1):
            digits = re.sub(r"\D", "", text[start:end]) if end > 0 else ""
            if _ISSUED.fullmatch(digits) and _passes_luhn(digits):
                yield start, end
                break
        else:
            if _SAYS_CARD.search(text[max(0, start - 32) : start]):  # Mistyped, and still private.
                yield found.span(1)


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0


def phones(text: str) -> Spans:
    """A run of digit groups may hold a number beside others, so each stretch of it is tried."""
    for run in _DIGITS.finditer(text):
        groups = [group.span() for group in _GROUP.finditer(text, *run.span())]
        done = 0
        for index, (start, _) in enumerate(groups):
            # Only a space sets a number apart. After a hyphen it is part of an id.
            if start < done or (index and " " not in text[groups[index - 1][1] : start + 1]):
                continue
            start += text[start] == " "
            said = not index and bool(_SAYS_PHONE.search(text[max(0, start - 40) : start]))
            for _, end in reversed(groups[index : index + _MOST_GROUPS]):
                apart = not re.match(r"[A-Za-wyz\d]|[.:-]\d", text[end : end + 2])
                if apart and _is_phone(text[start:end], said):
                    yield start, (done := end)
                    break


def _is_phone(number: str, said: bool) -> bool:
    digits = sum(map(str.isdigit, number))
    if not 7 <= digits <= 15:
        return False
    if _DATE_OR_DECIMAL.match(number):
        return False
    if said or _NORTH_AMERICAN.fullmatch(number):
        return True
    if _WITH_TRUNK_ZERO.fullmatch(number):
        return 10 <= digits <= 12
    grouped = not number.lstrip("+").isdigit()
    if grouped and re.match("00[1-9]", number):
        number = f"+{number[2:]}"
    if "+" not in number and not _SPACED.fullmatch(number):
        return False
    try:
        parsed = phonenumbers.parse(number, "US")
    except phonenumbers.NumberParseException:
        return False
    if grouped and "+" in number:  # Numbering plans change, so the right length is enough.
        return digits > 8 and phonenumbers.is_possible_number(parsed)
    return phonenumbers.is_valid_number(parsed)
