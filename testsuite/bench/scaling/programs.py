"""Profiles of made-up programs that grow in one way each."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

FUNCTIONS_PER_UNIT = 6
CHAINS = 8
FIRST_CALL_PROBE = 3


@dataclass
class Unit:
    name: str
    number: int
    symbols: list[str] = field(default_factory=list)


@dataclass
class Function:
    """A test, a block of calls that it may skip, and a return."""

    name: str
    units: list[Unit]
    calls: list["Function | None"]  # None is an indirect call.
    code: str  # Functions with the same code have the same shape.
    is_static: bool

    @property
    def label(self) -> str:
        return f"{self.name}.__uniq.{self.units[0].number}" if self.is_static else self.name


@dataclass
class Context:
    function: Function
    count: int
    children: list[tuple[int, "Context"]] = field(default_factory=list)  # By the call's index.


@dataclass
class Program:
    units: list[Unit] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    roots: list[Context] = field(default_factory=list)

    def unit(self, name: str) -> Unit:
        self.units.append(Unit(name, len(self.units) + 1))
        return self.units[-1]

    def function(
        self,
        name: str,
        units: list[Unit],
        *calls: Function | None,
        code: str = "",
        is_static: bool = False,
    ) -> Function:
        """A function of several units is an inline function that they share."""
        self.functions.append(Function(name, units, list(calls), code or name, is_static))
        if len(units) == 1 and not is_static:
            units[0].symbols.append(name)
        return self.functions[-1]


def describe(function: Function) -> Iterator[str]:
    hashes = [zlib.crc32(f"{part}{function.code}".encode()) | 0x10001 for part in "abc"]
    kind = "unit" if len(function.units) == 1 else "shared"
    homes = "".join(f" {kind} {unit.number}" for unit in function.units)
    static = " static" if function.is_static else ""
    calls = "".join(f" call {callee.name if callee else '*'}" for callee in function.calls)
    last = FIRST_CALL_PROBE + len(function.calls)
    yield f"#| function {function.label} checksum {checksum(function)}{static}{homes}"
    yield "#|  file made_up.c"
    yield f"#|  block 1 {hashes[0]:08x}{hashes[1]:08x} true 2 false {last}"
    yield f"#|  block 2 {hashes[2]:08x}00000040{calls} goto {last}"
    yield f"#|  block {last} 474c2acd00004004 return"


def checksum(function: Function) -> int:
    callees = [callee.name for callee in function.calls if callee]
    return 1 + zlib.crc32(" ".join([function.code, *callees]).encode())


def write_tree(root: Context) -> Iterator[str]:
    """Without recursion, which the deep chains would exhaust."""
    pending: list[tuple[int, str, Context]] = [(1, "", root)]
    while pending:
        depth, place, context = pending.pop()
        indent, function, count = " " * depth, context.function, context.count
        yield f"{place}{function.label}:0" if place else f"{function.label}:0:{count}"
        if place:
            yield f"#| head {count}"
        yield f"{indent}1: {count}\n{indent}2: {count}"
        for call, child in context.children:
            target = f"{child.function.name}:{child.count}"
            yield f"{indent}{FIRST_CALL_PROBE + call}: {child.count} {target}"
        yield f"{indent}{FIRST_CALL_PROBE + len(function.calls)}: {count}"
        yield f"{indent}!CFGChecksum: {checksum(function)}"
        for call, child in context.children:
            pending.append((depth + 1, f"{indent}{FIRST_CALL_PROBE + call}: ", child))


def as_text(program: Program) -> Iterator[str]:
    """The lines of a nested profile, in which a deep context takes one line."""
    yield "#| csspgo-profile 1\n#| source counters\n#| layout nested\n#| probes interleaved"
    for function in program.functions:
        if function.is_static:
            yield f"#| alias {function.label} {function.name}"
    for unit in program.units:
        yield " ".join([f"#| unit {unit.number} {unit.name}", *unit.symbols])
    for function in program.functions:
        yield from describe(function)
    for root in program.roots:
        yield from write_tree(root)
    yield "#| end"


def unfold(function: Function, count: int) -> Context:
    """The contexts of one run of FUNCTION and all that it calls."""
    calls = enumerate(function.calls)
    return Context(function, count, [(i, unfold(callee, count)) for i, callee in calls if callee])


def heat(number: int) -> int:
    """Scattered counts, most of them cold."""
    return 10**7 if number % 50 == 0 else 1 + number * 7919 % 97


def units_named(name: Callable[[int], str], size: int, version: int) -> Program:
    """Each unit has a static `helper`, and calls the same three inline functions."""
    program = Program()
    units = [program.unit(name(i)) for i in range(size)]
    inline = program.function("inline_leaf", units, code=f"leaf {version}")
    inline = program.function("inline_middle", units, inline)
    inline = program.function("inline_top", units, inline)
    for i, unit in enumerate(units):
        helper = program.function("helper", [unit], inline, is_static=True)
        for j in range(FUNCTIONS_PER_UNIT):
            code = f"{i} {j} {version if j == 0 else 0}"
            function = program.function(f"u{i}_f{j}", [unit], helper, inline, code=code)
            program.roots.append(unfold(function, heat(i * FUNCTIONS_PER_UNIT + j)))
    return program


def many_units(size: int, version: int) -> Program:
    return units_named(lambda i: f"unit{i}.c", size, version)


def one_base_name(size: int, version: int) -> Program:
    return units_named(lambda _: "unit0.c", size, version)


def two_units(program: Program) -> tuple[list[Unit], list[Unit]]:
    return [program.unit("unit0.c")], [program.unit("unit1.c")]


def wide(size: int, version: int) -> Program:
    program = Program()
    first, second = two_units(program)
    callees = [program.function(f"f{i}", second, code=f"{i} {version}") for i in range(size)]
    program.roots.append(unfold(program.function("u0_f0", first, *callees), 1000))
    return program


def one_site(size: int, version: int) -> Program:
    """Many callers reach as many callees through one indirect call."""
    program = Program()
    first, second = two_units(program)
    dispatch = program.function("u0_f0", first, None, code=f"dispatch {version}")
    for i in range(size):
        callee = program.function(f"callee{zlib.crc32(bytes(str(i), 'ascii'))}", second)
        caller = program.function(f"caller{i}", second, dispatch)
        below = Context(dispatch, heat(i), [(0, Context(callee, heat(i)))])
        program.roots.append(Context(caller, heat(i), [(0, below)]))
    return program


def deep(size: int, version: int) -> Program:
    program = Program()
    first, second = two_units(program)
    for chain in range(CHAINS):
        context = Context(program.function(f"leaf{chain}", second), heat(chain))
        for depth in reversed(range(size)):
            name = f"u0_f{chain + depth * CHAINS}"
            caller = program.function(name, first, context.function, code=f"{name} {version}")
            context = Context(caller, heat(chain), [(0, context)])
        program.roots.append(context)
    return program


def renamed(size: int, version: int) -> Program:
    program = Program()
    first, second = two_units(program)
    program.roots.append(unfold(program.function("u0_f0", first), 1))
    for i in range(size):
        leaf = program.function(f"leaf{i}_{'ab'[version]}", second, code=f"leaf {i}")
        top = program.function(f"top{i}_{'ab'[version]}", second, leaf, code=f"top {i}")
        program.roots.append(unfold(top, heat(i)))
    return program
