"""Problems with known answers for the studies, on engines that can be made to lie."""

import json
import math
import random
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from simwright.core.engine import Command, Cost, Engine
from simwright.core.errors import OutputError, Question
from simwright.core.findings import Check, Findings, Result
from simwright.core.problem import Assumption, Misfit, Problem, Unit
from simwright.core.vocabulary import Vocabulary
from simwright.toolkit.registry import Domain

TIMES = [i / 10 for i in range(41)]
_EXACT = Check(name="exact", tolerance=1e-9)


def decay(height, rate, times=TIMES):
    return [height * math.exp(-rate * t) for t in times]


class Decay(Problem):
    """height x gain x exp(-(rate + twist²) t). The data cannot tell height from gain, nor see the sign of the twist."""

    kind = "decay"
    vocabulary = Vocabulary(names="toy decay")
    headline = ("start",)
    height: Annotated[float, Unit("MPa"), Field(gt=0)] = 100
    rate: float = 1
    gain: float = 1
    twist: float = 0
    idle: float = 0
    fails_above: float = 1e9
    measured: list[float] | None = None

    def objections(self):
        if self.idle > 50:
            yield Question(field="idle", text="Too idle.")

    def compute(self):
        if self.rate > self.fails_above:
            raise ArithmeticError("it diverged")
        return decay(self.height * self.gain, self.rate + self.twist**2)

    def misfit(self, output):
        return self.measured and Misfit(self.measured, output, "MPa")

    def analyse(self, output):
        results = {"time": Result(value=TIMES, unit="s"), "stress": Result(value=output, unit="MPa")}
        results |= {"start": Result(value=output[0], unit="MPa"), "ratio": Result(value=output[10] / output[0])}
        check = _EXACT.model_copy(update={"covers": ("start",)})
        return Findings(results, [check.judge(abs(output[0] / self.height / self.gain - 1), "", "")])


class Blur(Problem):
    """Six features of a shape that fades into the flat one as it spreads, with noise from the seed."""

    kind = "blur"
    vocabulary = Vocabulary(names="toy blur")
    shape: Literal["flat", "a", "b"] = "flat"
    spread: Annotated[float, Unit("deg")] = 10
    seed: int = 0
    measured: list[float]

    def unused(self):
        return {"spread": "a flat shape has none"} if self.shape == "flat" else {}

    def compute(self):
        draw = random.Random(f"{self.seed} {self.shape}")
        peaks = {"flat": [0] * 6, "a": [9, 7, 0, -1, 2, 0], "b": [0, -1, 9, 8, 0, 3]}[self.shape]
        return [2 + peak * math.exp(-self.spread / 15) + draw.gauss(0, 0.15) for peak in peaks]

    def misfit(self, output):
        return Misfit(self.measured, output, weights=[0.5, 1, 1, 2, 0.5, 1], noise=0.2)

    def analyse(self, output):
        return Findings({"features": Result(value=output)})


class Roll(Problem):
    """Each pass thins a sheet and hardens it."""

    kind = "roll"
    vocabulary = Vocabulary(names="toy roll")
    headline = ("thickness",)
    carries = ("thickness", "hardness")
    start: float | None = 8
    sheet: dict[str, str] | None = None
    hardness: float = 1
    gap: float = 0
    keeps: float = 0.5
    breaks_below: float = 0
    unsure_below: float = 0

    @property
    def before(self):
        return float(Path(self.sheet["file"]).read_text()) if self.sheet else self.start

    def derive(self, stated):
        yield "gap", Assumption(value=self.before * self.keeps, why="derived from the sheet")

    def compute(self):
        if self.gap < self.breaks_below:
            raise ArithmeticError("it tore")
        return [self.gap, self.hardness + 1]

    def analyse(self, output):
        check = _EXACT.model_copy(update={"covers": ("thickness",)})
        judged = check.judge(abs(output[0] - self.before * self.keeps), "", "")
        results = {"thickness": Result(value=output[0]), "hardness": Result(value=output[1])}
        return Findings(results, [check.skip("Too thin to tell.") if output[0] < self.unsure_below else judged])

    def carry(self, findings, state, folder):
        (folder / "sheet.txt").write_text(str(findings.results["thickness"].value))
        carried = {"thickness": {"sheet": {"file": str(folder / "sheet.txt")}, "start": None}}
        carried["hardness"] = {"hardness": findings.results["hardness"].value}
        return {field: value for name in state for field, value in carried[name].items()}

    @classmethod
    def analyse_series(cls, field, points):
        return Findings({f"by_{field}": Result(value=[p.findings.results["thickness"].value for p in points])})

    @classmethod
    def explain(cls, points, series):
        return ["; ".join(point.label for point in points)]


_KINDS = {kind.kind: kind for kind in (Decay, Blur, Roll)}


class OnDisk(Engine):
    name = "disk"
    solves = tuple(_KINDS)

    def version(self):
        return "1"

    def cost(self, problem):
        return Cost(1e7, 1, cores=1, brief=True)

    def write(self, problem):
        values = problem.model_dump(exclude={"sheet"})
        return {"model.json": json.dumps({"kind": problem.kind, **values})}

    def find_input(self, path):
        return path / "model.json" if (path / "model.json").exists() else None

    def recognise(self, native):
        raise NotImplementedError

    def commands(self, native):
        return [Command("toy_models", (native.name,))]

    def read(self, native):
        try:
            return json.loads(native.with_name("output.json").read_text())
        except (OSError, ValueError):
            raise OutputError("there is no output") from None

    def read_back(self, problem, native):
        same = native.read_text() == self.write(problem)["model.json"]
        return Check(name="input_read_back", tolerance=0).judge(not same, "", "")


class InMemory(OnDisk):
    name = "memory"

    def solve(self, problem):
        return problem.compute()


class Skewed(InMemory):
    """Its trials are not what its runs give."""

    name = "skewed"

    def solve(self, problem):
        return [1.05 * value for value in problem.compute()]


def main(arguments):
    values = json.loads(Path(arguments[0]).read_text())
    Path("output.json").write_text(json.dumps(_KINDS[values.pop("kind")].model_construct(**values).compute()))
    return 0


DOMAIN = Domain(tuple(_KINDS.values()), (InMemory(), OnDisk(), Skewed()))
