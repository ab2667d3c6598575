import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.errors import InputError
from pairwise.processes.masking import MARKER
from pairwise.sampling.masking.masks import Masks

GITHUB_TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3

# «» marks what must go. Everything else must stay.
PRIVATE = {
    "email": [
        "Write to «ana.lopez+shop@mail.example.co.uk».",
        "<«o'brien@example.ie»>, '«b@example.org»'",
        "«josé@bücher.example» and «иван@пример.рф»",
        "请联系«li.wei@example.cn»谢谢",
        "«ana\uff20example.com»",
        "/reset?user=«ana%40example.com»&x=1",
        r'{"to": "Hello,\n«ana@example.com»\n«jos\u00e9@example.com»"}',
        "+«ana@example.com»",
    ],
    "phone": [
        "«+1 415 555 2671», «+44 (0)20 7946 0958» or «+4915112345678».",
        "«(415) 555-2671» «415-555-2671» «415.555.2671» «1-800-555-0199»",
        "«415 555 2671», «555-123-4567» x12, «+1-555-123-4567»",
        "«020 7946 0958», «06 12 34 56 78», «030/12345678», «090-1234-5678», «06.12.34.56.78»",
        "«0044 20 7946 0958» and «(+49) 30 1234567»",
        'My phone number is «4155552671». {"mobile_phone": "«9876543210»"} Call me on «555-0199»',
        "手机号是«13800138000»。",
        "Room 12 «415-555-2671» 2026-12-25",
        "«415\u2011555\u20112671» «+33\u00a06\u00a012\u00a034\u00a056\u00a078»",
        "«+٩٧١ ٥٠ ١٢٣ ٤٥٦٧»",  # noqa: RUF001
    ],
    "card": [
        "«4111 1111 1111 1111», «5555-5555-5555-4444» and «378282246310005».",
        "«3782 822463 10005» «6011111111111117» «2223003122003222»",
        "2024 «4111 1111 1111 1111» 123 12/27",
        "my card number is «1234 5678 9012 3456»",
        "1,«4111111111111111»,x",
    ],
    "host": [
        "from «203.0.113.7». Then «10.0.0.12»:5432, «192.168.1.0»/24 and root@«172.16.0.3»",
        "«2001:db8::8a2e:370:7334», [«2001:db8::1»]:443, «fe80::1»%eth0, ip:«2001:db8:0:0:0:0:2:1»",
        "«::ffff:203.0.113.7» and «2001:db8::2»: refused",
        "See https://«wiki.acme.example»/a/b?c=1, or (http://«intranet»:8080).",
        r"https:\/\/«acme.example»\/a ?next=https%3A%2F%2F«acme.example»%2Fa",
        "«www.acme.example» «db-3.prod.internal» «api.acme.com» «cache.internal»:6379",
        "ether «3c:22:fb:01:9a:7e», ip.addr==«10.1.2.3», 地址是«10.1.2.3»。",
    ],
    "secret": [
        'password = "«correct horse»"; {"api_key": "«9f8e7d6c5b4a»"}',
        "DB_PASSWORD=«swordfish»\nclient_secret: «Zx81kQp0vB»",
        "My password is «hunter2». Password: «p@ssword»",
        r'{"arguments": "{\"password\": \"«swordfish»\"}"}',
        "Authorization: Bearer «abc123def456ghi789»\nCookie: «sid=1f2e3d; theme=dark»",
        "Authorization: Basic «YWxhZGRpbjpvcGVuc2VzYW1l»",
        "postgres://«app:swordfish»@localhost/db /a?token=«0a1b2c3d4e»&page=2",
        "mysql --password «s3cret» && curl -u ana:«swordfish» localhost",
        f"Use «{GITHUB_TOKEN}» for it",
    ],
}
ORDINARY = [
    "2026-12-25, 25.12.2026, 12/25/2026, 01.02.2026 10:30, 2026-12-25T18:56:13.123+01:00",
    "at 10:30:15, 1766688973, 1766688973123, 20261225185613, 2019-2026, 09-12-2026 11",
    "Python 3.11.7, v1.2.3.4, version 4.8.0.76, opencv==4.8.0.76, Chrome/120.0.0.0, 10.0.19041.1",
    "$1,234,567.89, 1 234 567, 1.234.567, 0.4111111111111111, 3.14159265358979, -122.4194155",
    "2147483647, 4294967295, 9007199254740991, 1234567890123456, order 4155552671, 100 200 3000",
    "123e4567-e89b-12d3-a456-426614174000, 9c41e2d0a7b3f6e15d8c, ISBN 978-0-306-40615-7",
    "x[::2], x[1::2], std::vector, Face::add, a::b, ::1, 127.0.0.1, 0.0.0.0, 255.255.255.0",
    "http://localhost:8000/v1, file:///etc/hosts, f'https://{host}/a', 02134-1234",
    "@app.route\n+@pytest.mark.slow\nreact@18.2.0 icon@2x.png x@self.weight @types/node",
    "import scipy.io, java.net; threading.local(); settings.local; os.path.join; main.py",
    'password = request.form["password"]; token = next_token(); max_tokens=4096; password: str',
    'getpass("Password: "), f("x"); connect(password=password, token=self.token2)',
    'api_key = os.environ["API_KEY"]; API_KEY="${API_KEY}"; token = "NUMBER"; token: 12345678',
    "The password is wrong. Reset your password today. A bearer authentication scheme.",
    "@@ -1234,7 +1234,12 @@\n+1000000\n+2026-12-25\nx = y +1.23456789012",
    "1 2 3 4 5 6 7 8 9 10 11 12, 0123456789, 1920x1080, call(12345678)",
]


def masked(text, **options):
    return Masks(**options).apply([text])[0][0]


@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind, texts in PRIVATE.items() for text in texts]
)
def test_private_values_go_and_the_text_around_them_stays(kind, text):
    (result,), counts = Masks().apply([re.sub("[«»]", "", text)])
    assert MARKER.sub("█", result) == re.sub("«.*?»", "█", text)
    assert counts == {kind: text.count("«")}


@pytest.mark.parametrize("text", ORDINARY)
def test_code_dates_versions_and_numbers_stay(text):
    assert masked(text) == text


def test_a_value_keeps_its_number_through_a_record_and_goes_where_it_is_only_repeated():
    texts, _ = Masks().apply(
        [
            "From a@example.com to b@example.com. Phone: 98765 43210, password: hunter2",
            "Sent to B@example.com and 9876543210. Do not share hunter2.",
        ]
    )
    assert texts == [
        "From [masked: email 1] to [masked: email 2]. Phone: [masked: phone 1], "
        "password: [masked: secret 1]",
        "Sent to [masked: email 2] and [masked: phone 1]. Do not share [masked: secret 1].",
    ]


def test_users_patterns_are_masked_and_their_public_values_kept():
    text = "CUST-1182 asked help@acme.example about https://docs.acme.example, as CUST-7@x.example"
    assert masked(
        text, patterns=[r"CUST-\d+"], keep=["Help@acme.example", "docs.acme.example"]
    ) == (
        "[masked: text 1] asked help@acme.example about https://docs.acme.example, "
        "as [masked: email 1]"
    )
    with pytest.raises(InputError, match="not a regular expression"):
        Masks(["("])


PIECES = [*"0123456789 .:-+()@/\\\"'=%\nax", "://", "password", "token", "\\u00e9", "\uff11", "²"]
VALUES = ["ana@example.com", "4111 1111 1111 1111", "+14155552671", "203.0.113.7", GITHUB_TOKEN]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from(PIECES), max_size=40).map("".join)] * 2, st.sampled_from(VALUES))
def test_no_surrounding_text_hides_a_value_on_its_own_line(before, after, value):
    assert value not in masked(f"{before}\nsee {value}\n{after}")
