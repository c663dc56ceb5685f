import time

import pytest
import sympy as sp

from symbayes import budget as budgets
from symbayes.budget import Allowance, budget, cpu_limit, forget, spend
from symbayes.derivation.steps import Reason, Status
from symbayes.errors import LimitError
from symbayes.verify import step

x = sp.Symbol("x", positive=True)
HARD = (sp.Integral(sp.exp(-x * sp.Symbol("t") ** 3) * sp.cos(x), (sp.Symbol("t"), 0, 1)), "=", sp.cos(x))


def spin():
    while True:
        pass


def test_work_past_the_allowance_is_refused():
    with budget(Allowance(10, 60)):
        spend(10)
    with pytest.raises(LimitError, match="10 operations"), budget(Allowance(10, 60)):
        spend(11)


def test_an_inner_budget_cannot_outlast_an_outer_one():
    with pytest.raises(LimitError, match="limit of 25 operations"), budget(Allowance(25, 60)):
        for _ in range(5):
            with pytest.raises(LimitError), budget(Allowance(10, 60)):
                spend(11)


def test_a_pause_costs_nothing():
    start = time.monotonic()
    with cpu_limit(0.2):
        time.sleep(0.7)
    assert time.monotonic() - start > 0.6


def test_uncounted_work_meets_the_backstop_even_where_two_limits_expire_together():
    with pytest.raises(LimitError, match="CPU time"), cpu_limit(0.2):
        while True:
            try:
                with cpu_limit(0.2):
                    spin()
            except LimitError:
                continue


def test_a_step_costs_the_same_work_each_time():
    def work():
        forget()
        before = budgets._meter.spent
        assert step.verify(*HARD).status is Status.WRONG
        return budgets._meter.spent - before

    work()  # which takes the families apart once for all
    assert work() == work() > 0


def test_running_out_of_work_is_a_reason_of_its_own(monkeypatch):
    monkeypatch.setattr(step, "STEP", Allowance(100, 60))
    forget()
    verdict = step.verify(*HARD)
    forget()
    assert (verdict.status, verdict.reason) == (Status.UNCHECKED, Reason.OVER_BUDGET)


def test_earlier_files_cannot_pay_for_a_later_one():
    @budgets.remembered(4)
    def costly(work):
        spend(work)

    def file(*works):
        try:
            with budget(budgets.STEP):
                return [costly(work) for work in works]
        except LimitError:
            return "over"

    part = budgets.STEP.work * 2 // 3
    forget()
    assert [budgets.as_if_first(lambda w=w: file(*w)) for w in ([part], [part, part + 1])] == [[None], "over"]
