"""The helper that follows the manual must fail where a page is wrong."""

import pytest

from tests.manual import Manual

PAGE = """
```sh
mkdir inner && cd inner
WORD=hello
cat > note <<END
$WORD there
END
```

```yaml title="sub/a.yaml"
url: PLACE
```

<!-- not run: it would fail -->
```sh
false
```

```sh
sleep 60 &
cat note \\
  sub/a.yaml
(exit 3)   # exit 3, on purpose
```

```text
hello   there
url: ...where
```
"""


def manual_of(text, folder):
    (folder / "page.md").write_text(text)
    return Manual(folder / "page.md", folder, replace={"PLACE": "somewhere"})


def test_page_is_followed_with_its_files_folder_and_variables(tmp_path):
    with manual_of(PAGE, tmp_path) as manual:
        manual.follow(until="cat > note")
        assert list((tmp_path / "inner").iterdir()) == []
        manual.follow()
    assert manual.output("cat note") == "hello there\nurl: somewhere\n"


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("# exit 3", "# exit 0", "exit 3, not 0"),
        ("WORD=hello", "false | true", "exit 1, not 0"),
        ("hello   there", "goodbye", "shows 'goodbye'"),
    ],
)
def test_wrong_page_fails(tmp_path, right, wrong, message):
    manual = manual_of(PAGE.replace(right, wrong), tmp_path)
    with manual, pytest.raises(AssertionError, match=message):
        manual.follow()
