"""Find email addresses and the addresses of hosts."""

import ipaddress
import re
from collections.abc import Iterator
from contextlib import suppress

Spans = Iterator[tuple[int, int]]

# Latin, Greek and Cyrillic. Other scripts may put no space between an address and a sentence.
_LETTER = r"A-Za-z\u00c0-\u052f"
_DOMAIN = re.compile(
    rf"(?:@|%40)(?!\dx\.|self\.|np\.)(?:[\w-]{{1,63}}+\.){{1,8}}"
    rf"(?:xn--[\w-]{{1,59}}|[{_LETTER}]{{2,24}}|[^\W\d_]{{2,6}})"
)
_MAILBOX_BACKWARDS = re.compile(rf"(?:[{_LETTER}\d._%+-]|'(?=[oOdD]))+|\w{{1,16}}")

_NAME = rf"[{_LETTER}\d_-][{_LETTER}\d_.%-]{{0,252}}"
_URL_HOST = re.compile(
    rf":(?://|\\/\\/)(?:[^\s/\"'<>]{{0,400}}@)?({_NAME}|\w[\w.-]{{0,60}})"
    rf"|%3[Aa]%2[Ff]%2[Ff]([\w.-]{{1,253}})"
)
_DOTTED = re.compile(r"(?<![\w.@-])[\w-]++\.[\w.-]++(?!\()", re.ASCII)
_ONLY_A_HOST = re.compile(r"www\..+\..+|.+\..+\.(com|corp|lan|intranet)|.+\.cluster\.local")
_HOST_OR_CODE = re.compile(r".+\.(com|net|org|io|internal|local|corp|lan|cloud)")
_PORT = re.compile(r":\d{2,5}\b")
_NOBODY = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|255(\.\d+){3}")

_IPV4 = re.compile(r"\d(?<![A-Za-z\d]\d)(?<!\d\.\d)\d{0,2}(?:\.\d{1,3}){3}(?![A-Za-z\d]|\.\d)")
_BEFORE_A_VERSION = re.compile(
    r"(?:(?i:version|\bver\b|release|\bbuild|section|firmware)[\W_]{1,6}(?:is )?"
    r"|(?<!ip)(?<!addr)(?<!src)(?<!dst)(?<!host)(?<! )[=<>~]=|\b[A-Z][a-z]+/|§ ?)\Z"
)
_IPV6 = re.compile(
    r"(?<![A-Za-z\d])[\dA-Fa-f]{0,4}(?::[\dA-Fa-f]{0,4}){2,8}(?:\.\d{1,3}){0,3}(?![A-Za-z\d])"
)
_IPV6_PREFIX = re.compile(r"(fe80|f[cd]\w\d)::|2\w{3}:(\w{3,4}::|:\w*[a-f])|::ffff:")
_TWO_COLONS = re.compile(r":[\dA-Fa-f]{0,4}:")
_MAC = re.compile(r"[\da-f]{2}(:[\da-f]{2}){5}")


def emails(text: str) -> Spans:
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        if mailbox := _MAILBOX_BACKWARDS.match(text[max(0, at - 100) : at][::-1]):
            # Without a diff's sign, which also tells `+@app.route` from an address.
            name = mailbox[0].rstrip(".+-")
            if name:
                yield at - len(name), domain.end()


def hosts(text: str) -> Spans:
    for start, end in (*_names(text), *_ipv4(text), *_ipv6(text)):
        if not _NOBODY.fullmatch(text, start, end):
            yield start, end


def _names(text: str) -> Spans:
    for url in _URL_HOST.finditer(text):
        group = 1 if url[1] else 2
        yield url.start(group), url.start(group) + len(url[group].rstrip("."))
    for dotted in _DOTTED.finditer(text):
        name = dotted[0].rstrip(".").lower()
        if len(name) > 253:
            continue
        # `scipy.io` and `threading.local` are code. Few names in code have a hyphen or a port.
        telling = _PORT.match(text, dotted.end()) or re.search(r"-|\d\..+\.", name)
        if _ONLY_A_HOST.fullmatch(name) or (telling and _HOST_OR_CODE.fullmatch(name)):
            yield dotted.start(), dotted.start() + len(name)


def _ipv4(text: str) -> Spans:
    for found in _IPV4.finditer(text):
        before = text[max(0, found.start() - 20) : found.start()]
        if max(map(int, found[0].split("."))) < 256 and not _BEFORE_A_VERSION.search(before):
            yield found.span()


def _ipv6(text: str) -> Spans:
    for found in _IPV6.finditer(text) if _TWO_COLONS.search(text) else ():
        whole = found[0].lower()
        # What follows the last colon may be a port, or the rest of a sentence.
        for address in whole, whole.rpartition(":")[0]:
            if _MAC.fullmatch(address) or _is_ipv6(address):
                yield found.start(), found.start() + len(address)
                break


def _is_ipv6(text: str) -> bool:
    # `x[1::2]` and `Face::add` are valid addresses too, so a short one needs a real prefix.
    if len(re.findall(r"[^:]+", text)) > 2 or _IPV6_PREFIX.match(text):
        with suppress(ValueError):
            return not ipaddress.IPv6Address(text).is_loopback
    return False
