"""Tables as text."""

from runner.figures import Cell, Figure, Table, Target

LEGEND = """\
Figures are medians of interleaved turns; ± is half the distance between the quartiles.
summed          the time at the members' summed speed, measured with all of them busy at once
time over best  YokeCL's time over that of the fastest member alone, on its own driver
lead            the first member alone, on its own driver
shares          per cent of the work-items, over the whole run
moved           bytes copied to and from members"""


def as_time(seconds: float) -> str:
    milliseconds = 1000 * seconds
    return f"{milliseconds:.{2 if milliseconds < 10 else 1}f} ms"


def as_bytes(count: float) -> str:
    for unit in "B", "KiB", "MiB":
        if abs(count) < 10 * 1024:
            return f"{count:.0f} {unit}"
        count /= 1024
    return f"{count:.1f} GiB"


def as_text(column: str, cell: Cell) -> str:
    if isinstance(cell, dict):
        return "  ".join(f"{name} {as_text(column, part)}" for name, part in cell.items())
    if isinstance(cell, Figure):
        spread = "" if column.endswith("_seconds") else f" ±{(cell.high - cell.low) / 2:.2f}"
        return as_text(column, cell.median) + spread
    if cell is None or isinstance(cell, str):
        return cell or ""
    if column.endswith("_seconds"):
        return as_time(cell)
    if column.endswith("_bytes"):
        return as_bytes(cell)
    return f"{cell:.2f}" if isinstance(cell, float) else str(cell)


def heading(column: str) -> str:
    words = column.removesuffix("_seconds").removesuffix("_bytes").replace("_", " ")
    return words.replace("yokecl", "YokeCL").replace("pyopencl", "PyOpenCL")


def aligned(rows: list[list[str]]) -> str:
    """The first column and a note stand to the left."""
    columns = [[(cell.ljust if place == 0 or column[0] == "note" else cell.rjust)(
        max(map(len, column))) for cell in column] for place, column in enumerate(zip(*rows))]
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns))


def verdict(target: Target) -> str:
    bound = f"at least {target.at_least:g}" if target.at_least else f"at most {target.at_most:.9g}"
    return f"{'met   ' if target.met else 'MISSED'}  {target.what}: {target.value:.3f} ({bound})"


def render(table: Table) -> str:
    if not table.rows:
        return f"{table.title}: skipped, because {table.skipped or 'no such benchmark was chosen'}"
    columns = list(table.rows[0])
    cells = [[as_text(column, row[column]) for column in columns] for row in table.rows]
    return "\n".join([table.title, aligned([list(map(heading, columns)), *cells]),
                      *map(verdict, table.targets)])
