"""The campaigns that a release wrote open whole, and can go on."""

import shutil

import pytest

from albench import Campaign
from tests.release import RELEASES, campaigns, recording

LOGS = [
    pytest.param(release, folder.name, id=f"{release.name}-{folder.name}")
    for release in RELEASES
    for folder in sorted(release.glob("campaigns/*"))
]


@pytest.mark.parametrize(("release", "name"), LOGS)
def test_a_campaign_opens_whole_and_goes_on(release, name, tmp_path):
    campaign = Campaign(shutil.copytree(release / "campaigns" / name, tmp_path / name))
    recorded = recording(release, "campaigns")[name]
    assert campaigns.contents(campaign) == recorded
    assert campaign.release() == recorded["status"]["pending"]
    assert len(campaign.next(3)) == 3
