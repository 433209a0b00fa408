"""A plugin whose solvers square a number, after running whatever shell text the problem holds."""

from simwright.core.engine import Cost, Engine, Package, Program
from simwright.core.errors import OutputError
from simwright.core.findings import Check, Findings, Result
from simwright.core.problem import Problem
from simwright.core.vocabulary import Vocabulary
from simwright.toolkit.registry import Domain


class Square(Problem):
    """The square of a number."""

    kind = "square"
    vocabulary = Vocabulary(names="toy square")
    headline = ("square",)
    x: int = 3
    first: str = ""
    steps: int = 1
    numerics = ("steps",)

    def analyse(self, output):
        check = Check(name="roughly_right", tolerance=0.5, covers=("square",))
        return Findings({"square": Result(value=output)}, [check.judge(abs(output / self.x**2 - 1), "", "")])


class Toy(Engine):
    name = "toy"
    solves = ("square",)
    package = Package("bash", ("-c", "echo toy $((6 * 7))"), r"toy (42)")
    checkpoint = "saved"
    licensed = ("*.pot",)
    answer = "x * x"

    def cost(self, problem):
        return Cost(1e7, 1, cores=1, brief=True)

    def write(self, problem):
        return {"toy.sh": f"x={problem.x} steps={problem.steps}\n{problem.first}\necho $(({self.answer})) > answer\n"}

    def find_input(self, path):
        return path / "toy.sh" if (path / "toy.sh").exists() else None

    def recognise(self, native):
        return {"kind": "square"}

    def commands(self, native):
        return [Program((native.name,))]

    def read(self, native):
        try:
            return int(native.with_name("answer").read_text())
        except (OSError, ValueError):
            raise OutputError("there is no answer") from None

    def read_back(self, problem, native):
        same = native.read_text() == self.write(problem)["toy.sh"]
        return Check(name="input_read_back", tolerance=0).judge(not same, "", "")


def _variant(name, **attributes):
    return type(name, (Toy,), {"name": name, **attributes})()


DOMAIN = Domain(
    (Square,),
    (
        Toy(),
        _variant("twin"),
        _variant("askew", answer="x * x + x"),
        _variant("closed", package=Package("closed-solver", ("--version",), r"closed (\S+)")),
        _variant(
            "packaged",
            package=Package("bash", ("-c", "echo $BASH $BASH_VERSION"), r"/engines/.* (\S+)", conda=("bash",)),
        ),
        _variant("wheel", package=Package("tabulate", ("--help",), r"(Usage)", pypi=("tabulate",))),
        _variant("dud", package=Package("dud", (), "(1)", conda=("zlib",))),
    ),
)
