"""Fits a scene into a part of another."""

from dataclasses import replace

from looprig.engine.display.scene import (
    Circle,
    Image,
    Line,
    Paragraph,
    Polygon,
    Rectangle,
    Scene,
    Shape,
    Text,
)

_LENGTHS = ("radius", "width", "height", "line", "size")


def fitted_in(scene: Scene, x: float, y: float, width: float, height: float) -> list[Shape]:
    """What is drawn of it, as large as fits into the box whose centre is at x and y."""
    scale = min(width / scene.width, height / scene.height)
    left, top = x - scale * scene.width / 2, y - scale * scene.height / 2
    shapes: list[Shape] = []
    for shape in scene.shapes:
        lengths = {name: scale * getattr(shape, name) for name in _LENGTHS if hasattr(shape, name)}
        if isinstance(shape, Line | Polygon):
            points = [(left + scale * px, top + scale * py) for px, py in shape.points]
            shapes.append(replace(shape, points=points, **lengths))
        elif isinstance(shape, Circle | Rectangle | Text | Image | Paragraph):
            shapes.append(
                replace(shape, x=left + scale * shape.x, y=top + scale * shape.y, **lengths)
            )
    return shapes
