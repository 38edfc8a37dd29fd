"""Makes a failing case smaller, by steps that cannot give it undefined behaviour."""

from collections.abc import Callable, Sequence

from .configuration import Configuration
from .generator.tree import Function


def shrink_configuration(configuration: Configuration, fails: Callable[[Configuration], bool]) -> Configuration:
    while simpler := next(filter(fails, configuration.simpler()), None):
        configuration = simpler
    return configuration


def shrink_module(functions: Sequence[Function], fails: Callable[[Sequence[Function]], bool]) -> Sequence[Function]:
    """Halves the module for as long as one half fails, and then drops statements if one function is left."""
    while len(functions) > 1:
        middle = len(functions) // 2
        half = next(filter(fails, (functions[:middle], functions[middle:])), None)
        if half is None:
            return functions
        functions = half
    return [drop_statements(functions[0], lambda function: fails([function]))]


def drop_statements(function: Function, fails: Callable[[Function], bool]) -> Function:
    while True:
        before = function
        for statement in list(function.body.nested(function.dropped)):
            if statement not in function.body.nested(function.dropped):
                continue
            smaller = function.without(statement)
            if smaller and fails(smaller):
                function = smaller
        if function is before:
            return function
