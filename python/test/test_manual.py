"""The snippets of docs/python.md, one after the other."""

import re

from support import ROOT, analysis_python, script


def test_the_snippets_run():
    page = (ROOT / "docs/python.md").read_text()
    snippets = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert len(snippets) >= 5
    assert script("".join(snippets) + """
import asyncio
assert asyncio.run(count(clusters)) == len(tracks) > 15
stored = uproot.open("tracks.root")["tracks"]["cluster_ids"].array()
assert stored.tolist() == [ids.tolist() for ids in columns["cluster_ids"]]
""", analysis_python()).stderr == ""
