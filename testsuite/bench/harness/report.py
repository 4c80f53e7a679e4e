"""Writes each case's results.txt, and has bench-report make tables of them."""

from pathlib import Path

from .commands import output_of
from .measurements import Fact
from .settings import Settings
from .trial import BASELINE, CONTROL, Trial


def _write_results(trial: Trial, facts: list[Fact]) -> Path:
    """tools/results.h has the format."""
    lines = [f"case {trial.case.name} {' '.join(trial.case.text('ABOUT').split())}"]
    for variant in trial.variants:
        for name in (BASELINE, CONTROL) if variant.name == BASELINE else (variant.name,):
            lines.append(f"variant {name}")
            if variant.is_timed and trial.settings.needs_programs:
                lines.append(f"timed {name} 1")
    lines += [f"{fact.measure} {fact.variant} {fact.value} {fact.layout}" for fact in facts]
    path = trial.settings.out / trial.case.name / "results.txt"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([*lines, ""]))
    return path


def write_report(settings: Settings, trials: list[Trial]) -> str:
    facts = {trial: trial.all_facts() for trial in trials}
    files = [_write_results(trial, facts[trial]) for trial in trials]
    report = output_of([settings.build / "bench-report", *files]).decode() if files else ""
    remarks = dict.fromkeys(
        f"- {trial.case.name}: `{line}`\n"
        for trial in trials
        for fact in facts[trial]
        for line in fact.remark.splitlines()
    )
    if remarks:
        report += "".join(["\n### Warnings\n\n", *remarks])
    (settings.out / "report.md").write_text(report)
    return report
