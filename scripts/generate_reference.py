"""Writes docs/reference.md from the docstrings. With --check, fails if it is out of date."""

import ast
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path

import looprig

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/reference.md"
_OPENING = """# Reference

Every name that `import looprig` gives. `make generate` writes this page from the docstrings.
[Your own agents and tasks](own-code.md) shows how they go together.
"""
_FOR_THE_ENGINE = {
    "Stage": (
        "leave_trial",
        "note_reflex",
        "admits_press",
        "next_timer_ns",
        "has_timer_by",
        "advance",
    ),
    "Slide": ("scenes", "scene_at"),
    "Presentation": ("slide", "has_ended", "keeps_time_for", "time_by", "reach"),
    "Agent": ("Parameters",),
}


def page() -> Iterator[str]:
    """The page's lines."""
    yield _OPENING
    for module, names in looprig._HOMES.items():
        path = ROOT / "host/looprig" / f"{module.replace('.', '/')}.py"
        entries = {name: rest for name, *rest in _entries(ast.parse(path.read_text("utf-8")).body)}
        for name in names:
            node, text = entries[name]
            yield f"## {name}\n"
            yield from _described(name, node, text)


def _entries(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt, str]]:
    """Each name with its statement and its docstring. That of a value stands after it."""
    for node, following in zip(body, [*body[1:], None], strict=True):
        match node, following:
            case ast.ClassDef() | ast.FunctionDef() as defined, _:
                yield defined.name, node, ast.get_docstring(defined) or ""
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)), ast.Expr(
                ast.Constant(str(text))
            ):
                yield name, node, inspect.cleandoc(text)
            case _:
                pass


def _described(name: str, node: object, text: object) -> Iterator[str]:
    if not text:
        sys.exit(f"looprig.{name} needs a docstring")
    if isinstance(node, ast.FunctionDef):
        yield f"`{_call(node)}`\n"
    if not isinstance(node, ast.ClassDef):
        yield f"{text}\n"
        return
    hidden = _FOR_THE_ENGINE.get(name, ())
    members = [
        member for member in _entries(node.body) if member[0][0] != "_" and member[0] not in hidden
    ]
    fields = [
        member
        for member in node.body
        if isinstance(member, ast.AnnAssign) and "ClassVar" not in ast.unparse(member)
    ]
    shown = [_field(field) for field in fields if ast.unparse(field.target) != "shape"]
    yield f"`{name}({', '.join(shown)})`\n\n{text}\n" if shown else f"{text}\n"
    for member, statement, about in members:
        if not about:
            sys.exit(f"looprig.{name}.{member} needs a docstring")
        title = _call(statement) if isinstance(statement, ast.FunctionDef) else member
        yield f"- `{title}`: {' '.join(about.split())}"
    yield from [""] if members else []


def _field(field: ast.AnnAssign) -> str:
    return ast.unparse(field.target) + (f"={ast.unparse(field.value)}" if field.value else "")


def _call(function: ast.FunctionDef) -> str:
    if any(ast.unparse(decorator) == "property" for decorator in function.decorator_list):
        return function.name
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    parts = ast.unparse(function.args).split(", ")
    return (
        f"{function.name}({', '.join(part for part in parts if part not in ('self', 'cls', '/'))})"
    )


if __name__ == "__main__":
    text = "\n".join(page())
    if "--check" not in sys.argv:
        PAGE.write_text(text, encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != text:
        sys.exit("docs/reference.md is out of date; run: make generate")
