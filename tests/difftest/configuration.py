"""The ways in which `opt` is run: pass orders, alias chains and budgets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

# Each pass, and its weight in a random pipeline. A new pass needs only a line here.
PASSES = {
    "sroa": 3,
    "mem2reg": 1,
    "early-cse": 1,
    "early-cse<memssa>": 2,
    "gvn": 4,
    "dse": 4,
    "memcpyopt": 4,
    "licm": 2,
    "loop-mssa(licm)": 2,
    "loop-simplify": 1,
    "lcssa": 1,
    "instsimplify": 1,
    "dce": 1,
    "adce": 1,
    "simplifycfg": 1,
    "licm<flagged-stores>": 2,
    "dse<sink-stores>": 2,
    "gvn<spare-registers>": 1,
    "const-tables": 1,
    "heap-to-stack": 2,
    "cgscc(function-attrs)": 3,
    "require<globals-aa>": 1,
    "require<points-to>": 3,
    # Random orders seldom consult the sets after two objects have been merged.
    "require<points-to>,function(memcpyopt,gvn)": 2,
    "require<points-to>,const-globals,thread-local-locks,function(devirtualize,thread-local-atomics)": 2,
    "default<O2>": 6,
    "default<O3>": 2,
    "memory<O2>": 3,
    "cgscc(inline)": 3,
    "instcombine": 3,
    "simplifycfg<speculate-blocks;hoist-common-insts;sink-common-insts;switch-to-lookup>": 2,
    "jump-threading": 2,
    "correlated-propagation": 2,
    "sccp": 1,
    "reassociate": 1,
    "loop-rotate": 2,
    "indvars": 1,
    "loop-idiom": 1,
    "loop-deletion": 1,
    "simple-loop-unswitch<nontrivial>": 1,
    "loop-unroll": 1,
    "tailcallelim": 1,
    "loop-versioning-licm": 2,
    "sroa<wide-copies>": 1,
    "module(inferattrs,dead-on-return)": 1,
    "require<points-to>,dead-fields,export-scopes": 2,
    "module(ipsccp,globalopt,argpromotion,deadargelim,globaldce)": 2,
}
MODULE_PASS_PREFIXES = ("default<", "memory<", "module(", "cgscc(", "require<")
ALIAS_ANALYSES = ("basic-aa", "tbaa", "scoped-noalias-aa")
SOLVERS = ("andersen-aa", "das-aa", "steensgaard-aa", "globals-aa", "sfs-aa", "demand-aa", "datalog-aa", "shape-aa")
CONTEXTS = ("call:1", "call:2", "object:1", "object:2", "type:1", "clone", "summary", "selective")
CHECK_LIMITS = (0, 1, 2, 5, 1000)


@dataclass(frozen=True)
class Choices:
    """What the command line leaves to chance."""

    passes: tuple[str, ...]
    fixed_pipeline: str | None
    has_solvers: bool


@dataclass(frozen=True)
class Configuration:
    passes: tuple[str, ...]
    alias_chain: tuple[str, ...] | None = None
    check_limit: int | None = None
    context: str | None = None

    @staticmethod
    def choose(random: Random, choices: Choices) -> "Configuration":
        drawn = random.choices(choices.passes, [PASSES[name] for name in choices.passes], k=random.randint(1, 7))
        passes = (choices.fixed_pipeline,) if choices.fixed_pipeline else tuple(map(at_module_level, drawn))
        check_limit = random.choice(CHECK_LIMITS) if random.random() < 0.2 else None
        alias_chain = choose_alias_chain(random, has_solvers=choices.has_solvers)
        context = random.choice(CONTEXTS) if choices.has_solvers and random.random() < 0.3 else None
        return Configuration(passes, alias_chain, check_limit, context)

    def flags(self) -> list[str]:
        flags = [f"-passes={','.join(self.passes)}", "-verify-each", "-verify-memoryssa"]
        if self.alias_chain is not None:
            flags.append(f"-aa-pipeline={','.join(self.alias_chain)}")
        if self.check_limit is not None:
            flags.append(f"-memssa-check-limit={self.check_limit}")
        if self.context is not None:
            flags.append(f"-points-to-context={self.context}")
        return flags

    def simpler(self) -> Iterator["Configuration"]:
        """Each configuration that has one thing less."""
        if len(self.passes) > 1:
            for index in reversed(range(len(self.passes))):
                yield replace(self, passes=self.passes[:index] + self.passes[index + 1 :])
        if self.alias_chain is not None:
            yield replace(self, alias_chain=None)
        if self.check_limit is not None:
            yield replace(self, check_limit=None)
        if self.context is not None:
            yield replace(self, context=None)


def choose_alias_chain(random: Random, *, has_solvers: bool) -> tuple[str, ...] | None:
    """None stands for the default chain."""
    if random.random() < 0.6:
        return None
    local = random.sample(ALIAS_ANALYSES, random.randint(1, len(ALIAS_ANALYSES)))
    return (*local, *random.sample(SOLVERS, random.randint(0, 2) if has_solvers else 0))


def at_module_level(name: str) -> str:
    """The first pass of a pipeline sets the level of the others, so each states its own."""
    return name if name.startswith(MODULE_PASS_PREFIXES) else f"function({name})"
