"""Newick trees, with the branch marks of PAML and HyPhy."""

import math
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from adaptrace.errors import UserError
from adaptrace.formats.files import read_short_text
from adaptrace.formats.names import composed
from adaptrace.genetics.trees import Tree

MAX_TIPS, MAX_TREE_BYTES = 10_000, 5_000_000

# A quote inside a word, as in Grevy's_zebra, opens nothing.
_QUOTED = r"""(?<![^\s(),;=\]])(?:'(?:[^'\n]|'')*+'|"[^"\n]*")"""
_BRACED = r"\{[^{}()\n]*\}"
_COMMENT = re.compile(rf"({_QUOTED})|\[(?:[^\[\]]|\[[^\[\]]*\])*+\]|(?<!\w:)//[\s\S]*")
# Titles and notes may have brackets too, so a tree opens its line or fills the rest of it.
_START = re.compile(r"(?m)(?:^|(?<=;))(?:[\d \t]*|[^(),;\n]*(?=\([^;\n]*,[^;\n]*;[ \t]*$))\(")
_NEXUS_START = re.compile(r"\bu?tree\b[^=;]*=\s*\(", re.IGNORECASE)
_LABEL = re.compile(rf"(?:{_QUOTED}|{_BRACED}|[^(),;])*+")
_NAME_AND_LENGTH = re.compile(rf"({_QUOTED})?((?:{_BRACED}|[^:])*+)(?::(.*))?", re.DOTALL)
_LAST_MARK = re.compile(r"""(['"]?)(?:([#$])\s*([0-9]{1,9})|\{([^{}]*)\})\1$""")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_DECIMAL_COMMA = re.compile(r":\s*\d+,\d+(?:[eE][-+]?\d+)?\s*[,)]")
_NEEDS_QUOTES = re.compile(r"""[\s()\[\]{}:;,'"#$]|//""")
_BACKGROUND = {"background", "reference"}


class _Node(NamedTuple):
    name: str
    length: float
    branch_mark: str | None  # "" is a mark that says background
    clade_mark: str | None


class _SyntaxError(Exception):
    """Holds a place in the text and a message."""


def read_tree(path: Path) -> Tree:
    return one_tree(tree_text(path), str(path))


def tree_text(path: Path) -> str:
    return read_short_text(path, MAX_TREE_BYTES, "a tree")


def one_tree(text: str, source: str) -> Tree:
    """Repeats of the first tree, as in PAML's examples, are no fault."""
    trees = parse_trees(text, source)
    shapes: dict[object, int] = {}
    if len({_shape(tree, shapes) for tree in trees}) > 1:
        raise UserError(
            f"{source} holds {len(trees):,} trees that differ in topology or marks.\nKeep only one."
        )
    return trees[0]


def parse_trees(text: str, source: str) -> list[Tree]:
    text = "\n".join(composed(text).removeprefix("\ufeff").splitlines())
    # Comments turn into blanks, so that lines and columns hold.
    text = _COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    is_nexus = bool(re.search(r"(?im)^\s*#nexus", text))
    translation = _translation(text) if is_nexus else {}
    trees, place = [], 0
    try:
        while start := (_NEXUS_START if is_nexus else _START).search(text, place):
            skeleton, nodes, place = _scan(text, start.end() - 1, translation)
            trees.append(_build(skeleton, nodes))
    except _SyntaxError as error:
        place, message = error.args
        line, column = text.count("\n", 0, place) + 1, place - text.rfind("\n", 0, place)
        raise UserError(f"{source}, line {line}, column {column}: {message}") from None
    if not trees:
        found = f"starts with {text.strip()[:30]!r}" if text.strip() else "is empty"
        raise UserError(
            f"{source} holds no tree: it {found}.\nGive a Newick tree, such as ((a,b),c,d); "
            "with all its brackets."
        )
    return trees


def format_tree(tree: Tree) -> str:
    pieces: list[str] = []
    pending: list[int | str] = [";", tree.root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
            continue
        pending.append(_format_label(tree.names[node], tree.marks[node], tree.lengths[node]))
        if children := tree.children[node]:
            pending.append(")")
            for child in reversed(children):
                pending += child, ","
            pending[-1] = "("
    return "".join(pieces)


def _format_label(name: str, mark: str, length: float) -> str:
    if not mark and _LAST_MARK.search(name):
        mark = "0"  # or the end of the name would be read as the mark
    if _NEEDS_QUOTES.search(name):
        name = "'" + name.replace("'", "''") + "'"
    if mark:
        name += f" #{mark}" if mark.isdecimal() else f"{{{mark}}}"
    return name if math.isnan(length) else f"{name}:{length:.6g}"


def _unquoted(word: str) -> str:
    return word[1:-1].replace("''", "'") if re.fullmatch(_QUOTED, word) else word


def _translation(nexus: str) -> dict[str, str]:
    table = re.search(rf"(?i)\btranslate\s((?:{_QUOTED}|[^;])*+);", nexus)
    pairs = re.findall(rf"([^\s,]+)\s+({_QUOTED}|[^\s,]+)", table[1]) if table else []
    return {key: _unquoted(name) for key, name in pairs}


def _scan(text: str, start: int, translation: dict[str, str]) -> tuple[str, list[_Node], int]:
    """The tree at `start` with numbers for labels, what they stand for, and where it ends.

    ete3 gets only this skeleton: it refuses marks after lengths and lets stray brackets pass.
    """
    pieces: list[str] = []
    nodes: list[_Node] = []
    opened: list[int] = []
    tips: set[str] = set()
    place = start
    while True:
        sign = text[place : place + 1]
        if sign in ("", ";"):
            raise _SyntaxError(opened[-1], "this '(' is never closed.\nBalance the brackets.")
        pieces.append(sign)
        if sign == "(":
            opened.append(place)
        elif sign == ")":
            opened.pop()
        found = _LABEL.match(text, place + 1)
        assert found
        label, place, following = found[0], found.end(), text[found.end() : found.end() + 1]
        at = place - len(label.lstrip())
        if not opened:
            if following in (",", ")"):
                raise _SyntaxError(
                    place,
                    f"this {following!r} is outside the tree's brackets.\nBalance the brackets, "
                    "and end the tree with ';'.",
                )
            label = re.split(r"\n(?!\s*:)", label)[0]  # with no ';', notes may follow
            place = found.start() + len(label)
            following = text[place : place + 1]
        if following == "(":
            if sign == ")" or label.strip():
                raise _SyntaxError(place, "this '(' has no comma before it.\nAdd one.")
            continue
        node = _node(label.strip(), at)
        if comma := _DECIMAL_COMMA.match(text, found.start() + label.rfind(":")):
            raise _SyntaxError(at, f"{comma[0][1:-1]!r} has a decimal comma.\nWrite a point.")
        if sign != ")" and following not in ("", ";"):
            node = node._replace(name=translation.get(node.name, node.name))
            _check_tip(node.name, tips, at)
            tips.add(node.name)
        pieces.append(str(len(nodes)))
        nodes.append(node)
        if not opened:
            return "".join(pieces) + ";", nodes, place


def _check_tip(name: str, earlier: set[str], place: int) -> None:
    if not name:
        raise _SyntaxError(place, "a tip has no name.\nName it, or remove the spare comma.")
    if name in earlier:
        raise _SyntaxError(place, f"the tip {name!r} occurs twice.\nRemove or rename one.")
    if len(earlier) == MAX_TIPS:
        raise _SyntaxError(
            place, f"the tree has over {MAX_TIPS:,} tips.\nPrune it to the taxa in the data."
        )


def _without_marks(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before its marks, and each mark's sign (# or $) and value."""
    marks = []
    while found := _LAST_MARK.search(text := text.strip()):
        if found[2]:
            marks.append((found[2], found[3].lstrip("0")))
        else:
            label = found[4].strip()
            marks.append(("#", "" if label.casefold() in _BACKGROUND else label))
        text = text[: found.start()]
    return text, marks


def _node(label: str, place: int) -> _Node:
    parts = _NAME_AND_LENGTH.fullmatch(label)
    assert parts
    name, marks = _without_marks(parts[2])
    length, later_marks = _without_marks(parts[3] or "")
    marks += later_marks
    shown = repr(label[:60])
    if (parts[1] and name) or re.search(r"""^['"]|[\[\]{}\n]|(^|\s)[#$]""", name):
        raise _SyntaxError(
            place,
            f"{shown} is not a name with a mark.\nLook for a missing comma, quote or bracket; "
            "write marks as #1, $1 or {Label}.",
        )
    if parts[1]:
        name = _unquoted(parts[1])
        if not marks:  # tree editors quote a name and its mark together
            name, marks = _without_marks(name)
    if parts[3] is not None and not (_NUMBER.fullmatch(length) and math.isfinite(float(length))):
        raise _SyntaxError(
            place,
            f"the branch length in {shown} is not a number.\nCorrect it, or quote a name that "
            "has a colon.",
        )
    by_sign = dict(marks)
    if len(by_sign) < len(set(marks)):
        raise _SyntaxError(place, f"{shown} has two different marks.\nKeep one.")
    return _Node(name, float(length or "nan"), by_sign.get("#"), by_sign.get("$"))


def _build(skeleton: str, nodes: list[_Node]) -> Tree:
    with warnings.catch_warnings(action="ignore"):
        import ete3  # noqa: PLC0415

    # Newick writes labels in postorder, so their numbers are the nodes' own.
    parents = [-1] * len(nodes)
    for vertex in ete3.Tree(skeleton, format=1).iter_descendants():
        parents[int(vertex.name)] = int(vertex.up.name)
    inherited, marks = [""] * len(nodes), [""] * len(nodes)
    for number, (_, _, own, clade) in reversed(list(enumerate(nodes))):
        inherited[number] = inherited[parents[number]] if clade is None else clade
        marks[number] = inherited[number] if own is None else own
    names, lengths = (node.name for node in nodes), (node.length for node in nodes)
    return Tree(tuple(parents), tuple(names), tuple(lengths), (*marks[:-1], ""))


def _shape(tree: Tree, shapes: dict[object, int]) -> int:
    """A number shared by trees that differ only in lengths, inner names and order of children."""
    numbers: list[int] = []
    for node, children in enumerate(tree.children):
        content = frozenset(numbers[child] for child in children) or tree.names[node]
        numbers.append(shapes.setdefault((content, tree.marks[node]), len(shapes)))
    return numbers[-1]
