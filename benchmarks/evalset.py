"""Run AutoMOOSE's 25 evaluation prompts through the installed command: python benchmarks/evalset.py [ID...]"""

import csv
import sys

from measure import REFERENCE, run_simwright


def main(only: list[str]) -> None:
    with (REFERENCE / "copper/evalset_2d_reference.csv").open() as file:
        reference = {row["id"]: int(row["grains_at_4000ns"]) for row in csv.DictReader(file)}
    with (REFERENCE / "automoose/evalset.csv").open() as file:
        tasks = [row for row in csv.DictReader(file) if not only or row["id"] in only]
    print("task  verdict     grains  reference  wGB/h  rate error  stalled  seconds  peak GB")
    good = 0
    for task in tasks:
        campaign, seconds, peak = run_simwright(task["prompt"])
        grains, expected = campaign["runs"][0]["results"]["final_grains"]["value"], reference.get(task["id"])
        checks = {check["name"].rpartition("_")[2]: check["measured"] for check in campaign["checks"]}
        good += campaign["verdict"] == "verified" and (not expected or abs(grains - expected) <= max(2, expected / 10))
        print(
            f"{task['id']}  {campaign['verdict']:<10}  {grains:>6}  {expected or '-':>9}"
            f"  {1 / checks['resolution']:5.2f}"
            f"  {checks['rate']:10.3f}  {checks['pinning']:7.2f}  {seconds:7.1f}  {peak / 1e9:7.2f}",
            flush=True,
        )
    print(f"{good} of {len(tasks)} verified and, in 2D, within 2 grains or 10% of the reference")


if __name__ == "__main__":
    main(sys.argv[1:])
