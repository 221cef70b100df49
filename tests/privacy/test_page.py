import re

from tests.store.helpers import ROOT


def test_each_claim_of_the_privacy_page_names_a_test_that_exists():
    page = (ROOT / "docs" / "privacy.md").read_text("utf-8")
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert set(re.findall(r"`(test_\w+)`", page)) <= set(re.findall(r"def (test_\w+)\(", sources))

    tables = re.findall(r"(?m)^\| Claim \| Test \|\n\|.*\n((?:\|.*\n)+)", page)
    claims = "".join(tables).splitlines()
    assert claims and [claim for claim in claims if "`test_" not in claim] == []
