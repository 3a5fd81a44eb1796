"""The comparison as a bar chart on a logarithmic scale, where losses point left."""

import math
from html import escape

from .compare import PEERS, SPEED_UP, best_peer
from .table import Table, cell, figure

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 130, 190, 56, 24
INK, GRID, WIN, LOSS = "#1f2937", "#cbd5e1", "#2166ac", "#b2182b"


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" fill="{INK}">{escape(words)}</text>'


def draw(table: Table) -> str:
    doublings = [math.log2(ratio) for row in table.rows.values() if (ratio := figure(row, SPEED_UP))]
    low, high = math.floor(min([0, *doublings])), math.ceil(max([1, *doublings]))
    bottom = TOP + ROW * len(table.rows)

    def x(doubling: float) -> float:
        return LEFT + (doubling - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    parts = [text(12, 22, "How many times as fast xtl is as the best of NumPy, JAX and CBQN")]
    for doubling in range(low, high + 1):
        parts.append(f'<path d="M{x(doubling):.1f} {TOP - 4}V{bottom}" stroke="{GRID if doubling else INK}"/>')
        parts.append(text(x(doubling), TOP - 10, f"{2.0**doubling:g}×", "middle"))
    for index, (name, row) in enumerate(table.rows.items()):
        top, label = TOP + ROW * index, "no figure"
        if ratio := figure(row, SPEED_UP):
            start, end = sorted([x(0), x(math.log2(ratio))])
            fill = WIN if ratio >= 1 else LOSS
            parts.append(f'<rect x="{start:.1f}" y="{top + 3}" width="{end - start:.1f}" height="17" fill="{fill}"/>')
            label = f"{cell(ratio)}× {next(peer for peer in PEERS if figure(row, peer) == best_peer(row))}"
        parts += [text(LEFT - 8, top + 16, name, "end"), text(WIDTH - RIGHT + 12, top + 16, label)]
    size = f'width="{WIDTH}" height="{bottom + 12}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" role="img">'
    return "\n".join([opening, f'<rect {size} fill="#f8fafc"/>', *parts, "</svg>\n"])
