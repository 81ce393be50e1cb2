import pytest
from albench_far_margin import FarMargin

from albench.testing import checks_for, make_state


@pytest.mark.parametrize("check", checks_for(FarMargin), ids=str)
def test_keeps_the_contract(check):
    check()


def test_prefers_the_farther_of_two_rows_on_the_boundary():
    state = make_state([[-1, 0], [1, 0], [0, 0], [0, 5]], labeled=[0, 1], y=[0, 1])
    assert FarMargin().query(state, 1).tolist() == [3]
