"""From the findings of a plan's runs to a verdict and a report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from simwright.agents import agreement, analyst, architect, skeptic, writer
from simwright.agents.architect import Job
from simwright.agents.reviewer import after_repairs
from simwright.core.campaign import Campaign, Run, SeriesRecord, StepRecord, label
from simwright.core.errors import InputError, OutputError, Question
from simwright.core.findings import Check, Findings, Result, worst
from simwright.core.plan import Plan, Step
from simwright.core.problem import Figure, Solved
from simwright.core.study import Changes, Outcome
from simwright.report import write_report
from simwright.store.workspace import CampaignFolder


class Driver:
    """Takes the steps of a plan to a verdict and a report. Subclasses say where a run's findings come from."""

    def __init__(self, folder: CampaignFolder, campaign: Campaign, plan: Plan) -> None:
        self.folder, self.plan = folder, plan
        self.campaign = campaign.model_copy(update={"runs": []})
        self.campaign.restart()
        self._names: set[str] = set()

    def obtain(self, runs: Sequence[Run], jobs: Sequence[Job]) -> list[Findings | None]:
        raise NotImplementedError

    def explanation(self) -> str | None:
        return None

    def drive(self) -> Campaign:
        campaign = self.campaign
        figures = {step.name: self._take(step) for step in self.plan.steps}
        finished = sum(run.status == "finished" for run in campaign.runs)
        campaign.status = "finished" if finished == len(campaign.runs) else "partial" if finished else "failed"
        campaign.verdict = worst(step.verdict or "unverified" for step in campaign.steps)
        campaign.explanation = self.explanation()
        if failed := next((run for run in campaign.runs if run.failure), None):
            text = f"{failed.label} failed, and no repair is left. {failed.failure} What should be changed?"
            campaign.questions = [Question(field="repair", text=text)]
        report = write_report(self.folder.path, campaign, figures)
        self.folder.log("skeptic", "verdict", campaign.verdict)
        campaign.report = str(report)
        self.folder.save(campaign)
        return campaign

    def _evaluate(self, step: Step, points: Sequence[Changes]) -> list[Outcome]:
        jobs = [architect.job_for(step, point) for point in points]
        # What is the same at every point is no part of a run's name.
        same = [name for name in points[0] if len(points) > 1 and all(p.get(name) == points[0][name] for p in points)]
        jobs = [replace(job, varied={k: v for k, v in job.varied.items() if k not in same}) for job in jobs]
        names, home = writer.run_names(step.name, jobs, self._names), self.folder.path / "runs"
        runs = [
            Run(id=name, step=step.name, engine=job.engine.name, folder=str(home / name), varied=job.varied)
            for name, job in zip(names, jobs, strict=True)
        ]
        self.campaign.runs += runs
        outcomes = []
        for point, run, job, findings in zip(points, runs, jobs, self.obtain(runs, jobs), strict=True):
            problem = after_repairs(job, run).setup.problem
            outcomes.append(Outcome(point, run, Solved(label(run.varied), problem, findings) if findings else None))
        return outcomes

    def _take(self, step: Step) -> list[Figure]:
        kind, study = architect.kind_of(step), architect.study_of(step)
        outcomes = study.conduct(partial(self._evaluate, step))
        readable = [o for o in outcomes if o.run.results]
        points = [o.solved for o in readable if o.solved]
        analysed = analyst.analyse_series(kind, study, readable)
        series, records = [s for s, _ in analysed], [r for _, r in analysed]
        parts = {o.run.id: o.solved.findings for o in outcomes if o.solved}
        headline = list(dict.fromkeys([*kind.headline, *(name for part in parts.values() for name in part.headline)]))
        for field, group in study.series(readable):
            solved = [outcome.solved for outcome in group if outcome.solved]
            for point in solved if field == "engine" and len({o.run.engine for o in group}) == len(group) else []:
                others = [other for other in solved if other is not point]
                point.findings.checks.append(agreement.compare(point, others, [*headline, *step.outputs]))
        if conclusion := study.conclude(readable):
            parts = {run: Findings(checks=[c for c in part.checks if not c.covers]) for run, part in parts.items()}
        across = [(each.label, each.findings) for each in series] + ([("", conclusion)] if conclusion else [])
        self.campaign.checks += [_placed(check, step, run) for run, part in parts.items() for check in part.checks]
        self.campaign.checks += [_placed(check, step, None, name) for name, part in across for check in part.checks]

        incomplete = [
            name for name in step.outputs for each in series
            if kind.series_results.get(name) == each.field and name not in each.findings.results
        ]  # fmt: skip
        found = [*parts.values(), *(part for _, part in across)]
        verdict, basis = skeptic.weigh(found, headline, step.outputs, len(outcomes) - len(parts), incomplete)
        if step.unanswered and verdict == "verified":
            verdict, basis = "unverified", step.unanswered
        if conclusion:
            records.append(SeriesRecord(field=study.kind, held={}, results=conclusion.results))
        asked = [name for name in step.outputs for point in points if _is_number(point.findings.results.get(name))]
        self.campaign.steps.append(
            StepRecord(
                name=step.name,
                verdict=verdict,
                basis=basis,
                results=analyst.step_results(outcomes, records),
                series=records,
                headline=list(dict.fromkeys(headline + asked)),
                assumed=step.assumed,
                notes=list(
                    dict.fromkeys(
                        [
                            *step.notes,
                            *(f"The request's {k}: {v}." for k, v in step.derived.items()),
                            *step.implied,
                            *(note for point in points for note in point.findings.notes),
                        ]
                    )
                ),
                reading=kind.explain(points[-1:] if conclusion else points, series) if points else [],
            )
        )
        self.folder.log("skeptic", "judged", f"{step.name} is {verdict}. {basis}")
        own = study.figures(conclusion) if conclusion else []
        return [*own, *kind.figures(points[-1:] if conclusion else points, series)] if points else []

    def conclude(
        self, run: Run, findings: Findings | None, failure: str | None = None, event: str | None = None
    ) -> Findings | None:
        run.status, run.failure = "finished" if findings else "failed", failure
        run.results = findings.results if findings else {}
        self.folder.save_run(run)
        self.folder.log("analyst" if findings else "reviewer", event or run.status, failure or "", run.id)
        return findings


def _is_number(result: Result | None) -> bool:
    return result is not None and not isinstance(result.value, list)


def _placed(check: Check, step: Step, run: str | None, series: str = "") -> Check:
    detail = f"With {series}: {check.detail}" if series else check.detail
    return check.model_copy(update={"step": step.name, "run": run, "detail": detail})


class _Rereading(Driver):
    def __init__(self, folder: CampaignFolder, campaign: Campaign, plan: Plan) -> None:
        super().__init__(folder, campaign, plan)
        self._earlier = iter(campaign.runs)

    def obtain(self, runs: Sequence[Run], jobs: Sequence[Job]) -> list[Findings | None]:
        return [self._reread(run, job) for run, job in zip(runs, jobs, strict=True)]

    def _reread(self, run: Run, job: Job) -> Findings | None:
        earlier = next(self._earlier, run)
        run.folder, run.attempts, run.repairs = earlier.folder, earlier.attempts, earlier.repairs
        run.key, run.ticket = earlier.key, earlier.ticket
        try:
            folder = Path(run.folder)
            native = job.engine.find_input(folder / job.native.name if job.native else folder)
            if native is None:
                raise OutputError(f"{run.id} has no input file")
            return self.conclude(run, analyst.analyse_run(after_repairs(job, run), native))
        except OutputError as error:
            if earlier.status != "finished":
                return self.conclude(run, None, earlier.failure or f"The run did not finish: {error}.")
            return self.conclude(run, Findings(checks=[skeptic.unreadable(error)]))


def rejudge(folder: CampaignFolder, campaign: Campaign, plan: Plan) -> Campaign:
    """Read the native output again and judge it anew. The caller holds the folder's lock."""
    if campaign.status in ("interrupted", "cancelled"):
        raise InputError(f"{campaign.id} was {campaign.status}. Finish it first: simwright resume {campaign.id}")
    if not campaign.runs:
        raise InputError(f"{campaign.id} has no runs to verify.")
    return _Rereading(folder, campaign, plan).drive()
