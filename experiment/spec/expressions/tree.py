"""An expression as a tree, and parsing one from its text."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from experiment.spec import limits


class ExpressionError(ValueError):
    """An expression that cannot be used. Its message says why."""


class Constant(NamedTuple):
    value: float | str


class Name(NamedTuple):
    """A factor or a value has only a `first` part. A measure is STEP.KEY, and a statement STEP.QUESTION.STATEMENT."""

    first: str
    key: str = ""
    statement: str = ""

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class Call(NamedTuple):
    """An operator or a function. `if` has the condition first, and `list` stands for square brackets."""

    function: str
    arguments: tuple["Node", ...]


Node = Constant | Name | Call

_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.And: "and", ast.Or: "or", ast.Not: "not"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.In: "in", ast.NotIn: "not in"},
}
_WORDS = ("and", "or", "not", "in", "if", "else")
_TOKEN = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")|(?P<name>[A-Za-z]\w*(?:\.\w+)*)|(?P<number>\d+\.?\d*|\.\d+)
    |(?P<sign>[=!<>]=|[-+*/<>()\[\],]|\s)|(?P<other>.)""",
    re.ASCII | re.VERBOSE | re.DOTALL,
)
_ADVICE = {
    "=": "to compare two things, write ==",
    "&": "write and",
    "|": "write or",
    "!": "write not, or !=",
    **dict.fromkeys("{}", "names need no curly brackets here"),
    **dict.fromkeys("'\"", "a text lacks its closing quote"),
    **dict.fromkeys("‘’“”„", "a text goes in straight quotes"),
}


@lru_cache(maxsize=4096)
def parse(source: str) -> Node:
    """Raises ExpressionError."""
    if len(source) > limits.EXPRESSION_CHARACTERS:
        raise ExpressionError(f"it has {len(source):,} characters, and the limit is {limits.EXPRESSION_CHARACTERS:,}")
    # Python sees only `_0`, `_1` and so on for names, numbers and texts, so its own keywords and escapes mean nothing.
    leaves: dict[str, Node] = {}

    def stand_in(token: re.Match[str]) -> str:
        if token["other"] and not token[0].isspace():
            advice = _ADVICE.get(token[0], "a text goes in quotes")
            raise ExpressionError(f"“{token[0]}” cannot stand at character {token.start() + 1}; {advice}")
        if token["sign"] or token["other"] or (token["name"] and token[0].lower() in _WORDS):
            return f" {token[0].lower().strip()} " if token["name"] or token[0].isspace() else token[0]
        leaves[key := f"_{len(leaves)}"] = _leaf(token)
        return f" {key} "

    try:
        return _node(ast.parse(_TOKEN.sub(stand_in, source).strip(), mode="eval").body, leaves, 1)
    except (SyntaxError, MemoryError, RecursionError):
        raise ExpressionError("it cannot be read; look for a missing operator, comma, bracket or quote") from None


def _leaf(token: re.Match[str]) -> Node:
    if token["text"]:
        return Constant(token[0][1:-1])
    if token["number"]:
        if float(token[0]) > limits.LARGEST_NUMBER:
            raise ExpressionError("a number may have at most 15 digits")
        return Constant(float(token[0]))
    if token[0].count(".") > 2:
        raise ExpressionError(f"“{token[0]}” has too many parts; the longest name is STEP.QUESTION.STATEMENT")
    return Name(*token[0].split("."))


def _node(parsed: ast.expr, leaves: Mapping[str, Node], depth: int) -> Node:
    if depth > limits.EXPRESSION_DEPTH:
        raise ExpressionError(f"it is nested more than {limits.EXPRESSION_DEPTH} deep; add long lists up with sum()")

    def call(function: str, *arguments: ast.expr) -> Call:
        return Call(function, tuple(_node(each, leaves, depth + 1) for each in arguments))

    match parsed:
        case ast.Name(id=key):
            return leaves[key]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = _node(operand, leaves, depth + 1)
            if isinstance(inner, Constant) and isinstance(inner.value, float):
                return Constant(0 - inner.value)
            return Call("-", (Constant(0.0), inner))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return call("not", operand)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return call(_OPERATORS[type(sign)], left, right)
        case ast.BoolOp(op=word, values=values):
            return call(_OPERATORS[type(word)], *values)
        case ast.Compare(left=left, ops=signs, comparators=others):
            pairs = zip(signs, [left, *others], others, strict=False)
            # A chain holds its middle twice, so chains inside chains would double at each level.
            if len(signs) > 2 or (len(signs) == 2 and not isinstance(others[0], ast.Name)):
                raise ExpressionError("only one name can stand between two comparisons; join others with and")
            parts = tuple(call(_OPERATORS[type(sign)], one, other) for sign, one, other in pairs)
            return parts[0] if len(parts) == 1 else Call("and", parts)
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return call("if", test, body, otherwise)
        case ast.List(elts=entries):
            return call("list", *entries)
        case ast.Call(func=ast.Name(id=key), args=arguments, keywords=[]) if isinstance(leaves[key], Name):
            if str(leaves[key]) != "list":
                return call(str(leaves[key]), *arguments)
    raise ExpressionError("it has something that expressions lack; a list goes in square brackets, and 2.5 has a point")


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all those below it."""
    yield node
    for argument in node.arguments if isinstance(node, Call) else ():
        yield from walk(argument)


@lru_cache(maxsize=4096)
def names_in(node: Node) -> tuple[Name, ...]:
    return tuple(dict.fromkeys(each for each in walk(node) if isinstance(each, Name)))


def as_tree(when: str | Mapping[str, Sequence[str | float]] | None) -> Node | None:
    """Return a `when` as a tree, whether it is an expression or a table. None if it is empty."""
    if not when or isinstance(when, str):
        return parse(when) if when else None

    def one_of(name: Name, wanted: Sequence[str | float]) -> Node:
        if name.key and isinstance(wanted[0], str):
            return Call("chose", (name, *map(Constant, wanted)))
        return Call("in", (name, Call("list", tuple(map(Constant, wanted)))))

    return Call("and", tuple(one_of(Name(*key.split(".", 2)), wanted) for key, wanted in when.items()))
