"""What can be read off a function's tree before following it: its local names, and how each is used."""

from __future__ import annotations

import ast
from functools import lru_cache

from sengi.compiler.source import FunctionTree

Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp

_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)
_LOOPS = (ast.For, ast.While, *_SCOPES)


@lru_cache(4096)
def own_nodes(root: ast.AST) -> list[ast.AST]:
    """A loop or the body of a function, and all below it, short of nested scopes."""
    nodes: list[ast.AST] = [*body_of(root)] if isinstance(root, FunctionTree) else [root]
    for node in nodes:
        if not isinstance(node, (ast.Name, ast.Constant, *_SCOPES)):
            nodes += ast.iter_child_nodes(node)
    return nodes


@lru_cache(4096)
def assigned_names(node: ast.AST) -> frozenset[str]:
    """The names that a loop, or the body of a function, binds."""
    names: set[str] = set()
    for part in own_nodes(node):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.alias):
            names.add((part.asname or part.name).partition(".")[0])
        elif isinstance(part, Comprehension):
            names.update(inner.target.id for inner in ast.walk(part) if isinstance(inner, ast.NamedExpr))
        elif not isinstance(part, ast.keyword):
            names.update(name for field in ("name", "rest") if isinstance(name := getattr(part, field, None), str))
    return frozenset(names)


@lru_cache(4096)
def local_names(tree: FunctionTree) -> frozenset[str]:
    shared = {name for node in own_nodes(tree) if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    return assigned_names(tree) - shared | {node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg)}


@lru_cache(4096)
def declared_global(tree: FunctionTree) -> frozenset[str]:
    return frozenset(name for node in own_nodes(tree) if isinstance(node, ast.Global) for name in node.names)


@lru_cache(4096)
def parameter_types(tree: FunctionTree) -> dict[str, str]:
    parameters = (*tree.args.posonlyargs, *tree.args.args, *tree.args.kwonlyargs)
    return {one.arg: one.annotation.id for one in parameters if isinstance(one.annotation, ast.Name)}


@lru_cache(4096)
def yields(node: ast.AST) -> bool:
    nodes = own_nodes(node)
    return any(isinstance(part, ast.Yield | ast.YieldFrom) for part in nodes)


@lru_cache(4096)
def body_of(tree: FunctionTree) -> list[ast.stmt]:
    return tree.body if isinstance(tree, ast.FunctionDef) else [ast.copy_location(ast.Return(tree.body), tree.body)]


@lru_cache(4096)
def as_generator(node: Comprehension) -> ast.FunctionDef:
    """The generator function that a comprehension stands for. Its argument is the first thing iterated."""
    item = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
    statement: ast.stmt = ast.Expr(ast.Yield(item))
    for clause in reversed(node.generators):
        for condition in reversed(clause.ifs):
            statement = ast.If(condition, [statement], [])
        source = ast.Name(".0", ast.Load()) if clause is node.generators[0] else clause.iter
        statement = ast.For(clause.target, source, [statement], [], lineno=node.lineno)
    tree = ast.parse("def comprehension(items): pass").body[0]
    assert isinstance(tree, ast.FunctionDef)
    tree.args.args[0].arg, tree.body = ".0", [statement]
    return ast.fix_missing_locations(ast.copy_location(tree, node))


@lru_cache(4096)
def glances(tree: FunctionTree, name: str) -> int | None:
    """How often a local list is looked at, if it never changes, escapes or is looked at in an inner loop.

    Such a list need not be built: `fields[6]` can find that one field in the text.
    """
    homes: set[ast.AST] = set()
    count = 0

    def visit(node: ast.AST, parent: ast.AST, loop: ast.AST) -> bool:
        nonlocal count
        if isinstance(node, ast.Name) and node.id == name:
            homes.add(loop)
            count += isinstance(node.ctx, ast.Load)
            return (
                _only_looks(parent, node) if isinstance(node.ctx, ast.Load) else not isinstance(parent, ast.AugAssign)
            )
        once = node.iter if isinstance(node, ast.For) else None
        if (
            isinstance(node, Comprehension)
            and isinstance(once := node.generators[0].iter, ast.Name)
            and once.id == name
        ):
            count += 1
            homes.add(loop)
            return sum(isinstance(part, ast.Name) and part.id == name for part in ast.walk(node)) == 1
        inner = node if isinstance(node, _LOOPS) else loop
        return all(visit(child, node, loop if child is once else inner) for child in ast.iter_child_nodes(node))

    return count if all(visit(statement, tree, tree) for statement in body_of(tree)) and len(homes) <= 1 else None


@lru_cache(4096)
def is_read_once(tree: FunctionTree, name: str) -> bool:
    """Whether each value that the name is given is read at most once, as a generator must be."""
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == name]
    reads = [node for node in uses if isinstance(node.ctx, ast.Load)]
    for loop in (node for node in ast.walk(tree) if isinstance(node, _LOOPS) and node is not tree):
        once = loop.iter if isinstance(loop, ast.For) else getattr(loop, "generators", [None])[0]
        repeated = set(ast.walk(loop)).difference(ast.walk(getattr(once, "iter", once)) if once else ())
        if repeated.intersection(reads) and (len(uses) == len(reads) or not repeated.issuperset(uses)):
            return False
    return len(reads) <= 1


def _only_looks(parent: ast.AST, name: ast.Name) -> bool:
    match parent:
        case ast.Subscript(ctx=ast.Load()):
            return parent.value is name
        case ast.Call(func=ast.Name(id="len") | ast.Attribute(attr="join", value=ast.Constant())):
            return True
        case ast.Assign(targets=[ast.Tuple() | ast.List()]):
            return True
        case ast.IfExp():
            return parent.test is name
    return isinstance(parent, ast.For | ast.If | ast.UnaryOp | ast.Compare)
