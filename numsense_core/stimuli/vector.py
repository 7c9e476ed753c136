"""Scenes as SVG."""

from collections.abc import Iterable, Iterator

from numsense_core.stimuli.render import stroke_width
from numsense_core.stimuli.scene import Scene


def as_svg(scene: Scene) -> str:
    return document(scene, shapes(scene))


def document(scene: Scene, elements: Iterable[str]) -> str:
    size = f'width="{scene.side}" height="{scene.side}"'
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'{size} viewBox="0 0 {scene.side} {scene.side}">\n'
        f'<rect {size} fill="{scene.background}"/>\n' + "\n".join(elements) + "\n</svg>\n"
    )


def shapes(scene: Scene) -> Iterator[str]:
    for number, group in enumerate(scene.groups):
        for item, (centre, radius, corners) in enumerate(
            zip(group.centres, group.radii, group.shapes, strict=True)
        ):
            if corners is None:
                shape = 'circle cx="{:.3f}" cy="{:.3f}" r="{:.3f}"'.format(*centre, radius)
            else:
                points = " ".join(f"{x:.3f},{y:.3f}" for x, y in centre + radius * corners)
                shape = f'polygon points="{points}"'
            if not group.outline:
                yield f'<{shape} fill="{group.colour}"/>'
                continue
            # An outline runs inwards from the edge: it is the inner half of a wider stroke.
            name, width = f"item{number}-{item}", 2 * stroke_width(scene.side)
            yield (
                f'<clipPath id="{name}"><{shape}/></clipPath><{shape} fill="none" '
                f'stroke="{group.colour}" stroke-width="{width:.3f}" clip-path="url(#{name})"/>'
            )
