"""Counts the test cases in Meson's logs. A case passes only if it fails in no build."""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

CASE_LINE = re.compile(r"^\[ *(RUN|OK|SKIPPED) *\] (.+)$", re.MULTILINE)
FROM_CMOCKA = {"RUN": "failed", "OK": "passed", "SKIPPED": "skipped"}
FROM_MESON = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}
MILDEST_FIRST = ["skipped", "passed", "failed"]


def cases_of(program: dict[str, Any]) -> dict[str, str]:
    """A cmocka case has failed from its start until a line says otherwise."""
    cases: dict[str, str] = {}
    for mark, name in CASE_LINE.findall(program.get("stdout") or ""):
        key = f"{program['name']}: {name}"
        if mark == "RUN" or key in cases:
            cases[key] = FROM_CMOCKA[mark]
    verdict = FROM_MESON.get(program["result"], "failed")
    if not cases or (verdict == "failed" and "failed" not in cases.values()):
        cases[program["name"]] = verdict
    return cases


def cases_in(build: Path) -> dict[str, str]:
    log = build / "meson-logs/testlog.json"
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    cases = {name: verdict for line in lines
             for name, verdict in cases_of(json.loads(line)).items()}
    return cases or {str(build): "failed"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--failed-steps", default="", help="other failures, separated by spaces")
    parser.add_argument("builds", type=Path, nargs="+")
    options = parser.parse_args()

    cases = dict.fromkeys(options.failed_steps.split(), "failed")
    for build in options.builds:
        for name, verdict in cases_in(build).items():
            cases[name] = max(verdict, cases.get(name, verdict), key=MILDEST_FIRST.index)
    for name, verdict in cases.items():
        if verdict != "passed":
            print(f"{verdict}: {name}")
    verdicts = list(cases.values())
    print(f"{verdicts.count('passed')} passed, {verdicts.count('failed')} failed")
    sys.exit("failed" in verdicts)


if __name__ == "__main__":
    main()
