"""Checks that includes follow the table of folders in docs/architecture.md."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
# What a pure folder must do without.
IMPURE = re.compile(r"CL/|pthread\.h|threads\.h|time\.h|unistd\.h|base/(clock|log|cache)\.h")


def folders_in(cell: str) -> list[str]:
    return re.findall(r"`([\w/]+/)`", cell)


def read_table() -> dict[str, tuple[list[str], bool]]:
    """For each folder, those that it may use, and whether it is pure."""
    section = (ROOT / "docs/architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
    rows = [line.split("|")[1:4] for line in section.splitlines() if line.startswith("| `")]
    return {folder: (folders_in(uses) + [folder, "base/"], "**Pure.**" in job)
            for names, job, uses in rows for folder in folders_in(names)}


def faults(folder: str, allowed: list[str], pure: bool) -> Iterator[str]:
    for path in sorted((ROOT / folder).rglob("*.[ch]")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            found = INCLUDE.match(line)
            name = found[1] if found else ""
            is_ours = (ROOT / name).is_file()
            if (is_ours and not name.startswith(tuple(allowed))) or (pure and IMPURE.match(name)):
                yield f"{path.relative_to(ROOT)}:{number}: {folder} may not include {name}"


def main() -> int:
    table = read_table()
    found = [fault for folder, rule in table.items() for fault in faults(folder, *rule)]
    for path in ROOT.rglob("*.[ch]"):
        name = str(path.relative_to(ROOT))
        if not name.startswith((*table, "tests/", "build", ".")):
            found.append(f"{name}: its folder is not in the table")
    print(*found, sep="\n", end="\n" if found else "", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
