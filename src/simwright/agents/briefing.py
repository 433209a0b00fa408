"""What any model is told about Simwright's problems, be it an MCP client's or a configured one."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from simwright.core import catalogue
from simwright.core.plan import Step
from simwright.toolkit import knowledge, registry

STUDIES = """A `study` runs a problem several times. {"kind": "sweep", "vary": {"FIELD": [values]}} takes any \
top-level field that the problem does not also state, or "engine"; add "combine": "zip" to pair lists. {"kind": \
"converge"} gives observed orders of convergence. Errors are estimated without it. {"kind": "calibrate", "fit": \
{"FIELD": [min, max]}} fits the problem's data, or "targets": {"RESULT": value}. {"kind": "repeat", "passes": 5} \
carries state from pass to pass."""
DERIVED = 'For a quantity of the request that enters only through another: {"Re = 100": "viscosity 0.01"}'


def kinds() -> str:
    lines = (f"- {kind}: {' '.join((problem.__doc__ or '').split())}" for kind, problem in registry.problems().items())
    return "\n".join(["Kinds of problem:", *lines])


def describe(kind: str) -> str:
    entry = catalogue.describe(registry.problem(kind), [engine.name for engine in registry.engines_for(kind)])

    def line(field: catalogue.FieldEntry) -> str:
        facts = [field.unit, "|".join(map(str, field.choices))]
        facts.append(
            "" if field.default in (None, [], {}) else f"default {json.dumps(field.default, ensure_ascii=False)}"
        )
        shown = ", ".join(filter(None, facts))
        return f"- {field.name}{f' ({shown})' * bool(shown)}: {field.description}".removesuffix(": ")

    head = f"# {entry.kind}\n{entry.description} Engines: {', '.join(entry.engines)}.\nFields:"
    return "\n".join([head, *map(line, entry.fields), "", knowledge.guide(kind)]).strip()


def idioms(request: str) -> str:
    return "\n\n".join(
        f"## {each.title}\n{each.text}" for each in knowledge.search(f"script write field file {request}")
    )


def named_steps(written: Sequence[Mapping[str, Any]]) -> list[Step]:
    """Those without a name are named for their kind."""
    steps = []
    for number, step in enumerate(written, 1):
        kind = registry.problem(step.get("problem", {}).get("kind")).kind
        steps.append(Step.model_validate({"name": kind if len(written) == 1 else f"{kind}_{number}", **step}))
    return steps


def chosen_note(chosen: Sequence[str]) -> list[str]:
    return [f"Not in the request, but chosen by the model: {'; '.join(chosen[:12])}."] if chosen else []
