"""A bar chart as SVG, legible on light and dark pages."""

import html


def bars(title: str, values: dict[str, float], goal: float) -> str:
    left, top, step, span = 70, 36, 20, 520
    scale = span / max(goal, *values.values())
    bottom = top + step * len(values)
    shapes = [f'<text x="{left}" y="20" font-size="15" font-weight="bold">{html.escape(title)}</text>']
    for row, (name, value) in enumerate(values.items()):
        y, end = top + row * step, left + value * scale
        shapes += [
            f'<text x="{left - 8}" y="{y + 12}" text-anchor="end">{html.escape(name)}</text>',
            f'<rect x="{left}" y="{y}" width="{end - left:.0f}" height="{step - 5}" fill="#3b82c4"/>',
            f'<text x="{end + 5:.0f}" y="{y + 12}">{value:.0f}</text>',
        ]
    x = round(left + goal * scale)
    shapes += [
        f'<path d="M{x} {top - 4}V{bottom}" stroke="#d9730d" stroke-dasharray="4 3"/>',
        f'<text x="{x}" y="{bottom + 14}" text-anchor="middle" fill="#d9730d">goal: {goal:g}</text>',
    ]
    size = f'width="{left + span + 50}" height="{bottom + 24}"'
    style = 'font-family="sans-serif" font-size="12" fill="#7a828c"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *shapes, "</svg>\n"])
