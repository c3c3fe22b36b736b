"""Formulas in the language of the input file, evaluated over arrays in code units."""

import math
import re
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .errors import Error, unknown
from .units import NUMBER, Powers

NUMERAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
TOKEN = re.compile(rf"{NUMERAL}|\w+|\*\*|[<>=!]=|&&|\|\||\S", re.ASCII)

# From the loosest binding to the tightest.
LEVELS: tuple[dict[str, Any], ...] = (
    {"||": np.logical_or},
    {"&&": np.logical_and},
    {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
    | {"==": np.equal, "!=": np.not_equal},
    {"+": np.add, "-": np.subtract},
    {"*": np.multiply, "/": np.divide},
)
COMPARISONS = 2

OF_ONE: dict[str, Any] = {
    **{name: getattr(np, name) for name in ("abs", "sign", "floor", "ceil", "sqrt", "cbrt", "exp")},
    **{name: getattr(np, name) for name in ("log", "log2", "log10")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
    "ln": np.log,
    "round": lambda value: np.trunc(value) + np.trunc(2 * np.modf(value)[0]),  # halves go outward
    "erf": np.vectorize(math.erf, otypes=[float]),
    "erfc": np.vectorize(math.erfc, otypes=[float]),
}
OF_TWO: dict[str, Any] = {
    "pow": np.power,
    "mod": np.mod,
    "min": np.minimum,
    "max": np.maximum,
    "atan2": np.arctan2,
    "hypot": np.hypot,
}
# The power of its operand's unit that a function's value has.
ROOTS: dict[Any, float] = {np.sqrt: 1 / 2, np.cbrt: 1 / 3}
ROOTS |= dict.fromkeys((np.abs, np.negative, np.floor, np.ceil, OF_ONE["round"]), 1)
KEEP_UNITS = (np.add, np.subtract, np.minimum, np.maximum, np.mod, np.hypot)


class Value(NamedTuple):
    numbers: Any
    powers: Powers | None = NUMBER  # None where they are not known


def common_powers(one: Powers | None, other: Powers | None) -> Powers | None:
    """Of a sum, in which a term without dimensions is in the other's code units."""
    stated = [powers for powers in (one, other) if powers and any(powers)]
    if not stated:
        return one and other
    return stated[0] if np.allclose(stated[0], stated[-1]) else None


def raised(powers: Powers | None, exponent: Any) -> Powers | None:
    if powers is None or not any(powers):
        return powers
    return None if np.ndim(exponent) else tuple(power * float(exponent) for power in powers)


def apply(function: Any, *operands: Value) -> Value:
    numbers = np.asarray(function(*(operand.numbers for operand in operands)), float)
    first, last = operands[0].powers, operands[-1].powers
    if function in (np.multiply, np.divide):
        combine = np.add if function is np.multiply else np.subtract
        return Value(numbers, first and last and tuple(combine(first, last).tolist()))
    if function is np.power:
        return Value(numbers, raised(first, operands[1].numbers))
    if function in ROOTS:
        return Value(numbers, raised(first, ROOTS[function]))
    return Value(numbers, common_powers(first, last) if function in KEEP_UNITS else NUMBER)


class Evaluation:
    """Reads a formula by recursive descent, and computes it on the way."""

    def __init__(self, text: str, look_up: Callable[[str], Value]) -> None:
        self.text = text
        self.look_up = look_up
        self.tokens = ["^" if token == "**" else token for token in TOKEN.findall(text)]
        if re.match(rf"\s*[-+]?\s*{NUMERAL}\s*(?![eE][-+]?\d)[A-Za-z]", text):  # as in 500 km/s
            self.tokens.insert(1 + (self.tokens[0] in "+-"), "*")

    def fail(self, problem: str) -> NoReturn:
        raise Error(f"in the formula {self.text!r}, {problem}")

    def refuse_next(self, wanted: str) -> NoReturn:
        self.fail(f"expected {wanted}, not {repr(self.tokens[0]) if self.tokens else 'the end'}")

    def take(self, *symbols: str) -> str | None:
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in symbols else None

    def expect(self, symbol: str) -> None:
        if not self.take(symbol):
            self.refuse_next(repr(symbol))

    def choice(self) -> Value:
        condition = self.binary(0)
        if not self.take("?"):
            return condition
        if_true = self.choice()
        self.expect(":")
        if_false = self.choice()
        numbers = np.where(condition.numbers != 0, if_true.numbers, if_false.numbers)
        return Value(numbers, common_powers(if_true.powers, if_false.powers))

    def binary(self, level: int) -> Value:
        if level == len(LEVELS):
            return self.unary()
        left, chained = self.binary(level + 1), False
        while symbol := self.take(*LEVELS[level]):
            if chained and level == COMPARISONS:
                self.fail("comparisons do not chain; write a < b && b < c")
            left, chained = apply(LEVELS[level][symbol], left, self.binary(level + 1)), True
        return left

    def unary(self) -> Value:
        if self.take("+"):
            return self.unary()
        if symbol := self.take("-", "!"):
            return apply(np.negative if symbol == "-" else np.logical_not, self.unary())
        base = self.primary()
        return apply(np.power, base, self.unary()) if self.take("^") else base

    def primary(self) -> Value:
        if self.take("("):
            inside = self.choice()
            self.expect(")")
            return inside
        if not self.tokens or not re.fullmatch(rf"{NUMERAL}|\w+", self.tokens[0]):
            self.refuse_next("a value")
        word = self.tokens.pop(0)
        if re.fullmatch(NUMERAL, word):
            return Value(np.float64(word))
        return self.call(word) if self.take("(") else self.look_up(word)

    def call(self, name: str) -> Value:
        if name in ("uniform", "normal"):
            self.fail(f"{name}() is a random draw, which only the program can repeat")
        if name not in OF_ONE | OF_TWO:
            raise unknown(f"the formula {self.text!r}", "function", name, OF_ONE | OF_TWO)
        arguments = [self.choice()]
        while self.take(","):
            arguments.append(self.choice())
        self.expect(")")
        wanted = 1 if name in OF_ONE else 2
        if len(arguments) < wanted or (len(arguments) > wanted and name not in ("min", "max")):
            self.fail(f"{name} takes {('one argument', 'two arguments')[wanted - 1]}")
        if wanted == 1:
            return apply(OF_ONE[name], *arguments)
        return reduce(lambda left, right: apply(OF_TWO[name], left, right), arguments)


def evaluate(text: str, look_up: Callable[[str], Value]) -> Value:
    evaluation = Evaluation(text, look_up)
    with np.errstate(all="ignore"):  # both sides of a choice are computed
        value = evaluation.choice()
    if evaluation.tokens:
        evaluation.refuse_next("an operator")
    return value
