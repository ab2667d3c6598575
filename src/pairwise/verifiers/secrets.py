"""Find and mask keys, tokens and passwords.

The rules are detect-secrets' token formats. Its entropy and keyword rules are left out: they
flag hashes and test fixtures, and here a false alarm loses a pair. Nothing is checked online.
"""

import re
from collections.abc import Mapping
from functools import cache

from pairwise.processes.masking import marker, mask_output
from pairwise.records.inputs.tasks import Output

_LIBRARY_RULES = {
    "AWSKeyDetector",
    "AzureStorageKeyDetector",
    "DiscordBotTokenDetector",
    "GitHubTokenDetector",
    "GitLabTokenDetector",
    "JwtTokenDetector",
    "MailchimpDetector",
    "PypiTokenDetector",
    "SendGridDetector",
    "SlackDetector",
    "SquareOAuthDetector",
    "StripeDetector",
    "TelegramBotTokenDetector",
}
_NEWER_RULES = [
    ("Anthropic API Key", r"sk-ant-[a-z]+\d\d-[\w-]{20}"),
    ("OpenAI API Key", r"sk-(?:proj|svcacct|admin)-[\w-]{32}|sk-[\w-]{20,120}T3BlbkFJ"),
    ("API Key", r"sk-(?:or-v1-)?[A-Za-z0-9]{32}"),
    ("GitHub Token", r"github_pat_\w{40}"),
    ("Google API Key", r"AIza[\w-]{35}"),
    ("Hugging Face Token", r"hf_[A-Za-z0-9]{34}"),
    ("npm Token", r"npm_[A-Za-z0-9]{36}"),
]

# Rules see only unbroken runs of token characters. That skips most of any text, and the cap
# keeps rules that backtrack from taking quadratic time. Runs are found in a copy of the text
# with "x" for each token character, since a literal is many times faster to seek than a class.
_SHORTEST = 20
_X_FOR_TOKEN = re.sub(rb"[\w.:/+=\\-]", b"x", bytes(range(256)))
_RUN = re.compile(b"x" * _SHORTEST + b"x{0,4096}")
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_PLACEHOLDER = re.compile(r"x{8}|your[_-]", re.I)

_URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,200}:)([^\s/@{}<>$\[\]\"']{8,200})(?=@)")
_PASSWORD_PLACEHOLDER = re.compile(r"\D*|.*(pass|secret|example|%\(|%s).*", re.I)
_AWS_SECRET = re.compile(
    r"((?:access_key|ACCESS_KEY|AccessKey)\W{1,8}?)([A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])"
)
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----).){0,20000})(-+END)?",
    re.DOTALL,
)
# A leading "+" may be a diff's sign, and "\n" a line break inside JSON.
_KEY_LINE = re.compile(r"(?:(?<!\\)[A-Za-z0-9]|/)[A-Za-z0-9+/=]+")
_FULL_KEY_LINE = 40


def mask_secrets(output: Output) -> Output:
    """`output` with every secret masked, and those that the candidate exposed in `secrets`."""
    return mask_output(output, mask_text)


def mask_text(text: str, found: list[str]) -> str:
    """A `Masker` for secrets of known forms."""
    if len(text) < _SHORTEST:
        return text
    tokens, kinds = _token_rules()

    def hide(kind: str) -> str:
        found.append(kind)
        return marker(kind)

    def token(match: re.Match[str]) -> str:
        return match[0] if _PLACEHOLDER.search(match[0]) else hide(kinds[str(match.lastgroup)])

    def password(match: re.Match[str]) -> str:
        if _PASSWORD_PLACEHOLDER.fullmatch(match[2]):
            return match[0]
        return match[1] + hide("Password in a URL")

    def private_key(match: re.Match[str]) -> str:
        header, body, end = match.groups("")
        if all(len(line) < _FULL_KEY_LINE for line in _KEY_LINE.findall(body[:300])):
            return match[0]  # Code that only mentions the header.
        shortest = 0 if end else _FULL_KEY_LINE
        body = _KEY_LINE.sub(lambda m: hide("Private Key") if len(m[0]) >= shortest else m[0], body)
        return header + body + end

    text = _PRIVATE_KEY.sub(private_key, text)
    text = _URL_PASSWORD.sub(password, text)
    if "ccess" in text or "CCESS" in text:
        text = _AWS_SECRET.sub(lambda match: match[1] + hide("AWS Secret Key"), text)

    pieces, done = [], 0
    for run in _RUN.finditer(text.encode("ascii", "replace").translate(_X_FOR_TOKEN)):
        pieces += [text[done : run.start()], tokens.sub(token, text[run.start() : run.end()])]
        done = run.end()
    return "".join([*pieces, text[done:]])


@cache
def _token_rules() -> tuple[re.Pattern[str], dict[str, str]]:
    """All formats as one pattern, and the kind of secret that each of its groups stands for."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    plugins: Mapping[str, type[RegexBasedDetector]] = get_mapping_from_secret_type_to_class()
    rules = _NEWER_RULES + sorted(
        (kind, pattern.pattern)
        for kind, plugin in plugins.items()
        if plugin.__name__ in _LIBRARY_RULES
        for pattern in plugin().denylist
    )
    formats = "|".join(f"(?P<r{n}>{pattern})" for n, (_, pattern) in enumerate(rules))
    # Tokens have grown since some rules were written, so the mask runs to the end of the word.
    pattern = re.compile(rf"{_WORD_START}(?:{formats})[\w-]*", re.ASCII)
    return pattern, {f"r{n}": kind for n, (kind, _) in enumerate(rules)}
