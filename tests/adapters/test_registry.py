from adapters.registry import channel_settings
from adapters.slack.settings import SlackSettings

ENTRY_POINTS = """
[gatehouse.adapters]
pager = gatehouse_pager:PagerSettings
slack = gatehouse_pager:PagerSettings
"""
MODULE = """
from adapters.adapter import AdapterSettings

class PagerSettings(AdapterSettings, frozen=True):
    token: str
"""


def test_another_package_adds_a_channel_but_cannot_replace_one(tmp_path, monkeypatch):
    (tmp_path / "gatehouse_pager.py").write_text(MODULE)
    (installed := tmp_path / "gatehouse_pager-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: gatehouse-pager\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)

    channels = channel_settings()

    assert channels["pager"](token="a").token == "a"
    assert channels["slack"] is SlackSettings
