"""Charts as files, from their Vega-Lite specs: alone, or as the lettered panels of one figure."""

import json
import re
from collections.abc import Sequence
from html import escape
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from numsense_core.spec import Named, Spec

#: Of a chart in a report, without its axes.
SIZE = {"width": 680}
#: A chart is laid out at this many pixels an inch, at which its smallest text has 6.5 points. A
#: panel gets at least the second number, and its text is smaller if that leaves no room.
PER_INCH, NARROWEST = 110, 330
PRINT_PPI = 300
_PER_UNIT = {"mm": 1 / 25.4, "cm": 1 / 2.54, "in": 1, "pt": 1 / 72, "px": 1 / 96}
_HEADING, _GAP = 22, 12

#: A title, and a chart's spec.
Panel = tuple[str, dict]


def _length(typed: str) -> str:
    found = re.fullmatch(r"(\d+\.?\d*)\s*(mm|cm|in|pt|px|)", typed.strip().lower())
    if not found or not 1 <= float(found[1]) * _PER_UNIT[found[2] or "px"] <= 40:
        raise ValueError("give 1 to 40 inches with its unit, such as 85mm, 7in or 1200px")
    return found[1] + (found[2] or "px")


class Layout(Spec):
    """How figures are written."""

    format: Annotated[
        Literal["svg", "pdf", "png"],
        BeforeValidator(str.lower),
        Named("figure_format"),
        Field(description="svg, pdf or png"),
    ] = "svg"
    width: Annotated[
        str,
        BeforeValidator(str),
        AfterValidator(_length),
        Named("figure_width"),
        Field(description="Such as 85mm, 7in or 1200px"),
    ] = "170mm"
    linear: Annotated[bool, Field(description="Make every square-root or log axis linear")] = False

    @property
    def inches(self) -> float:
        return float(self.width[:-2]) * _PER_UNIT[self.width[-2:]]


def as_svg(spec: dict) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(SIZE | spec, allowed_base_urls=[])


def draw(rows: Sequence[Sequence[Panel]], layout: Layout) -> bytes:
    """One file, exactly as wide as the layout says."""
    import vl_convert

    across = max(map(len, rows))
    width = max(min(layout.inches * PER_INCH, 900), NARROWEST * across)
    parts, top, count = [], 0.0, 0
    for row in rows:
        heading, heights = _HEADING * any(title for title, _ in row), []
        room = (width + _GAP) / len(row) - _GAP
        for place, (title, spec) in enumerate(row):
            left, count = place * (room + _GAP), count + 1
            svg, height = _panel(spec, room, count, linear=layout.linear)
            letter = f'<tspan font-weight="bold">{chr(96 + count)}</tspan> '
            text = letter * (len(rows) * across > 1) + escape(title)
            if title:
                parts.append(f'<text x="{left + 5}" y="{top + 16}" font-size="13">{text}</text>')
            parts.append(f'<g transform="translate({left} {top + heading})">{svg}</g>')
            heights.append(height)
        top += heading + max(heights)

    is_pixels = layout.width.endswith("px")
    size, unit = float(layout.width[:-2]), layout.width[-2:]
    if layout.format != "svg":  # The converter takes a length without a unit for points.
        size, unit = size if is_pixels and layout.format == "png" else 72 * layout.inches, ""
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size:g}{unit}" '
        f'height="{size * top / width:g}{unit}" viewBox="0 0 {width:g} {top:g}" '
        f'font-family="sans-serif"><rect width="{width:g}" height="{top:g}" fill="white"/>'
        f"{''.join(parts)}</svg>"
    )
    if layout.format == "png":
        return vl_convert.svg_to_png(svg, ppi=72 if is_pixels else PRINT_PPI)
    return vl_convert.svg_to_pdf(svg) if layout.format == "pdf" else svg.encode()


def _panel(spec: dict, width: float, number: int, *, linear: bool) -> tuple[str, float]:
    """Its SVG, with names of its own for what it refers to, and its height."""
    # A legend asks the page for its width, and there is none.
    spec = json.loads(json.dumps(spec).replace("containerSize()[0]", f"{width:.0f}"))
    fitted = {"width": round(width), "autosize": {"type": "fit-x", "contains": "padding"}}
    fitted["height"] = min(spec.get("height", 300), round(max(0.55 * width, 190)))
    svg = as_svg((_linear(spec) if linear else spec) | fitted)
    height = float(re.findall(r'height="([\d.]+)"', svg)[0])
    return re.sub(r'( id="|url\(#)', rf"\1p{number}-", svg), height


def _linear(spec: Any, channel: str = "") -> Any:
    """With linear position scales, and without the ticks and words that went with the others."""
    if isinstance(spec, list):
        return [_linear(each) for each in spec]
    if not isinstance(spec, dict) or channel == "datasets":
        return spec
    if channel in ("x", "y") and (spec.get("scale") or {}).get("type") in ("log", "sqrt"):
        axis = {key: value for key, value in (spec.get("axis") or {}).items() if key != "values"}
        title = re.sub(r" \((square-root|log) scale\)", "", spec.get("title") or "")
        return spec | {"scale": spec["scale"] | {"type": "linear"}, "axis": axis, "title": title}
    return {key: _linear(value, key) for key, value in spec.items()}
