"""The syntax of a spec: ``name`` or ``name(key=value, …)``. It is parsed, and never evaluated."""

import ast
import keyword
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

from albench.contracts.errors import InputError

_LONGEST = 5000
_STRING = re.compile(r"""(\w{0,2})(['"])((?:\\.|(?!\2)[^\\])*)\2""")


class Escaped(str):
    """A string in which a backslash was read as an escape. A path may need ``as_typed``."""

    as_typed: str


@dataclass
class Spec:
    """Values are literals, specs and lists of them. A bare word is a spec not ``called``."""

    name: str
    args: list[Any] = field(default_factory=list)
    kwargs: dict[str, Any] = field(default_factory=dict)
    called: bool = False


def parse(text: str) -> Spec:
    try:
        if len(text) > _LONGEST:
            raise ValueError(f"it is longer than {_LONGEST} characters")
        spec = _value(_tree(text.strip()))
        if not isinstance(spec, Spec):
            raise ValueError("it does not start with a name")
    except (
        SyntaxError,
        ValueError,
        TypeError,
        OverflowError,
        RecursionError,
        MemoryError,
    ) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(
            f"cannot read the spec {text[:80]!r}: {cause}. Write name or name(key=value, ...)."
        ) from None
    return spec


def _tree(text: str) -> ast.expr:
    if "\\" not in text:
        return ast.parse(text, mode="eval").body
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*invalid .*escape sequence")
        text = _STRING.sub(_readable, text)
        tree = ast.parse(text, mode="eval").body
    for node in ast.walk(tree):
        typed = isinstance(node, ast.Constant) and ast.get_source_segment(text, node)
        found = _STRING.fullmatch(typed or "")
        if found and not found[1] and "\\" in found[3].replace("\\\\", ""):
            assert isinstance(node, ast.Constant)
            node.value = escaped = Escaped(node.value)
            escaped.as_typed = found[3]
    return tree


def _readable(string: re.Match[str]) -> str:
    r"""A string that Python cannot read, such as 'C:\Users', is taken as it was typed."""
    try:
        ast.literal_eval(string[0])
    except SyntaxError:
        return string[0] if string[1] else repr(string[3])
    return string[0]


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=name):
            return Spec(name)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
            kwargs = {pair.arg: _value(pair.value) for pair in keywords if pair.arg}
            if len(kwargs) != len(keywords):
                raise ValueError("a keyword is repeated or has no name")
            return Spec(name, [_value(arg) for arg in args], kwargs, called=True)
        case ast.List(elts=items):
            return [_value(item) for item in items]
        case ast.Tuple(elts=items):
            return tuple(_value(item) for item in items)
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(f"{ast.unparse(node)[:40]} is neither a literal nor a spec") from None


def is_word(text: str) -> bool:
    """Whether a string can be written in a spec without quotes."""
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text)


def call_text(name: str, args: list[str], kwargs: dict[str, str]) -> str:
    parts = [*args, *(f"{key}={kwargs[key]}" for key in sorted(kwargs))]
    return f"{name}({', '.join(parts)})" if parts else name
