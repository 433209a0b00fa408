"""What can be simulated, with what, and what is known about it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from simwright.agents import briefing, memory, probes
from simwright.api.arguments import Space
from simwright.core.catalogue import EngineEntry, ProblemEntry, describe
from simwright.execution import builds, installer
from simwright.store.workspace import Workspace
from simwright.toolkit import registry
from simwright.toolkit.knowledge import Entry


def problems(kind: str | None = None) -> list[ProblemEntry]:
    """What can be simulated: every installed problem, or one."""
    kinds = registry.problems().values() if kind is None else [registry.problem(kind)]
    return [describe(each, [engine.name for engine in registry.engines_for(each.kind)]) for each in kinds]


def engines(name: str | None = None, *, probe: bool = False) -> list[EngineEntry]:
    """Every engine, or one. Each that is there is probed, unless it has passed before and `probe` is not set."""
    chosen = registry.engines() if name is None else [registry.engine_named(name)]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda engine: probes.describe(engine, probe), chosen))


def install_engine(name: str, *, on_progress: Callable[[str, float | None], None] | None = None) -> EngineEntry:
    """Install an open solver in an environment of its own. Progress is a text and, where known, the share done."""
    engine = builds.BUBBLEWRAP if name.lower() == builds.BUBBLEWRAP.name else registry.engine_named(name)
    installer.install(engine, on_progress or (lambda *_: None))
    return probes.describe(engine)


def guide(kind: str) -> str:
    """How to write a problem of this kind: its fields, conventions and an example."""
    return briefing.describe(kind)


def knowledge(query: str, *, limit: int = 5, workspace: Space = None) -> list[Entry]:
    """Pitfalls, idioms, and repairs that worked in this workspace. The query may be an error message."""
    return list(memory.look_up(Workspace(workspace).path, query, limit))
