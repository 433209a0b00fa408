"""Score the offline planner on requests with known answers: python benchmarks/requests.py FILE...

A line of a file is {"request": ..., "expect": "question"}, or "expect" is the settings that the request states, in the
fields' own units. A list is a sweep, and {"axes": [...]} has one value for each axis.
"""

import json
import math
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import simwright
from simwright.agents import architect
from simwright.toolkit.substances import symbol_of


def _same(found: Any, expected: Any) -> bool:
    if isinstance(found, tuple):
        axes = expected["axes"] if isinstance(expected, dict) else [expected] * len(found)
        return len(axes) == len(found) and all(map(_same, found, axes))
    if isinstance(found, float) and isinstance(expected, int | float):
        return math.isclose(found, expected, rel_tol=1e-4)
    return symbol_of(str(found)).lower() == symbol_of(str(expected)).lower()


def differences(plan: simwright.Plan, expected: dict[str, Any]) -> list[str]:
    """Settings that the plan lacks or has wrong, and those it states beyond the expected ones and the defaults."""
    step = plan.steps[0]
    setups = [architect.job_for(step, point).setup for point in architect.study_of(step).points()]
    wrong = []
    for name in {*expected, *setups[0].stated}:
        found = list(dict.fromkeys(getattr(setup.problem, name) for setup in setups))
        if name not in expected:
            # "A fine mesh" has no number, and a round grain's diameter is checked as its radius.
            restates = name == "cells_per_width" or (name == "grain_size" and "radius" in expected)
            if found != [type(setups[0].problem).model_fields[name].default] and not restates:
                wrong.append(f"{name} = {found} was not stated")
            continue
        values = expected[name] if isinstance(expected[name], list) else [expected[name]]
        if len(values) != len(found) or not all(any(_same(f, value) for f in found) for value in values):
            wrong.append(f"{name} = {found}, not {values}")
    return wrong


def judge(case: dict[str, Any]) -> tuple[str, str]:
    """One of "right", "asked" (a good request got a question) and "wrong", with the reason."""
    try:
        plan = simwright.plan(case["request"])
    except simwright.InputError as error:
        return "right" if case["expect"] == "question" else "asked", str(error)
    if case["expect"] == "question":
        return "wrong", f"no question: {plan.steps[0].problem} {plan.steps[0].study}"
    wrong = differences(plan, case["expect"])
    return "wrong" if wrong else "right", "; ".join(wrong)


def main(paths: list[str]) -> None:
    for path in map(Path, paths):
        cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
        tally: Counter[str] = Counter()
        for case in cases:
            outcome, reason = judge(case)
            tally[outcome] += 1
            if outcome != "right":
                print(f"{outcome}: {case['request']}\n    {reason}")
        good = sum(case["expect"] != "question" for case in cases)
        print(
            f"{path.name}: {tally['right']} right, {tally['asked']} of {good} good ones asked, {tally['wrong']} wrong"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
