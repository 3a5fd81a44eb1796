"""Results, shown a row at a time as they come in."""

import math

FAILED = "FAILED"
Row = dict[str, float | str]  # column -> a figure, or the reason there is none


def cell(value: float | str) -> str:
    """A figure to three digits, never with an exponent."""
    if isinstance(value, str):
        return value
    return f"{value:.{max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0}f}"


def figure(row: Row, column: str) -> float | None:
    value = row.get(column)
    return value if isinstance(value, float) else None


def add_ratio(row: Row, column: str, above: float | None, below: float | None) -> None:
    if above and below:
        row[column] = above / below


class Table:
    def __init__(self, title: str, columns: list[str], names: list[str]) -> None:
        self.title, self.columns = title, columns
        self.rows: dict[str, Row] = {}
        self.notes: list[str] = []
        self.expected, self.name_width = len(names), max(map(len, names), default=0)
        print(f"\n{title}")
        self.show("", "", columns)

    def show(self, progress: str, name: str, cells: list[str]) -> None:
        aligned = (text.rjust(max(9, len(column))) for text, column in zip(cells, self.columns, strict=True))
        print(progress.rjust(7), name.ljust(self.name_width), *aligned, flush=True)

    def cells(self, row: Row) -> list[str]:
        return [cell(row.get(column, "-")) for column in self.columns]

    def add(self, name: str, row: Row) -> None:
        self.rows[name] = row
        self.show(f"{len(self.rows)}/{self.expected}", name, self.cells(row))

    def note(self, text: str) -> None:
        self.notes.append(text)
        print(text, flush=True)

    def has_failure(self) -> bool:
        return any(FAILED in str(value) for row in self.rows.values() for value in row.values())

    def markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return "| " + " | ".join(text.replace("|", "\\|") for text in cells) + " |"

        lines = [f"### {self.title}", "", line(["", *self.columns]), "|---" + "|--:" * len(self.columns) + "|"]
        lines += [line([f"`{name}`", *self.cells(row)]) for name, row in self.rows.items()]
        return "\n".join(lines) + "".join(f"\n\n{note}" for note in self.notes) + "\n"
