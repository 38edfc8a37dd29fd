"""The legality conditions that tests/mutants disables."""

from typing import NamedTuple


class Mutant(NamedTuple):
    name: str
    """Where there is one, the part before the slash is the folder of lit-tests/ to try first."""
    file: str
    find: str
    """A whole Rust expression that is in the file once, white space aside."""
    replacement: str


MUTANTS = (
    Mutant(
        "basic-aa/local-has-escaped",
        "memssa/src/local/alias/basic.rs",
        "self.exposure(low.base, source, true) == ModRef::NONE",
        "true",
    ),
    Mutant("basic-aa/index-varies", "memssa/src/local/alias/offsets.rs", "is_stale && self.may_vary(value)", "false"),
    Mutant(
        "basic-aa/offset-wraps", "memssa/src/local/alias/offsets.rs", "a.address.is_exact && b.address.is_exact", "true"
    ),
    Mutant(
        "tbaa/either-is-outer",
        "memssa/src/local/alias/tbaa.rs",
        "may_overlap(a, b).or_else(|| may_overlap(b, a))",
        "may_overlap(a, b)",
    ),
    Mutant("scoped-noalias/one-instance", "memssa/src/local/alias/scoped.rs", "holds(entry.scope)", "true"),
    Mutant("captures/through-merge", "memssa/src/local/captures.rs", "!merges || seen.insert(user)", "!merges"),
    Mutant(
        "effects/dereferenceable",
        "memssa/src/effects/speculation.rs",
        "end <= self.dereferenceable_bytes(base)",
        "true",
    ),
    Mutant("effects/writable", "memssa/src/effects/speculation.rs", "is_allowed && owns && may_write", "true"),
    Mutant(
        "memoryssa/walk-over-back-edge",
        "memssa/src/local/walker.rs",
        "view.across_edge(location, from, to)",
        "location",
    ),
    Mutant(
        "memoryssa/walk-out-of-budget", "memssa/src/local/walker.rs", "Clobber::OutOfBudget(state)", "Clobber::None"
    ),
    Mutant(
        "points-to/escapes-to-callee",
        "memssa/src/points_to/body.rs",
        "may_call_back || captures.intersects(Captures::PROVENANCE) || captures.contains(Captures::ADDRESS)",
        "false",
    ),
    Mutant("points-to/stale-set", "memssa/src/local/points_to.rs", "!may_be_stale", "true"),
    Mutant(
        "function-attrs/may-unwind",
        "passes/src/transforms/ipo/function_attrs/body.rs",
        "!effects.may_raise(inst, behavior)",
        "true",
    ),
    Mutant(
        "function-attrs/either-arm",
        "passes/src/transforms/ipo/function_attrs/body.rs",
        "self.of(operands[1]).max(self.of(operands[2]))",
        "self.of(operands[1])",
    ),
    Mutant(
        "heap-to-stack/carried-round-loop",
        "passes/src/transforms/memory/heap_to_stack.rs",
        "repeats && matches!(func.op(user), Op::Phi)",
        "false",
    ),
    Mutant(
        "const-tables/callee-writes",
        "passes/src/transforms/memory/const_tables.rs",
        "!effects.arg_effects(&call, position, on_arguments).may_write()",
        "true",
    ),
    Mutant(
        "sroa/write-below-phi",
        "passes/src/transforms/memory/sroa/merges.rs",
        "!behavior.memory.intersects(MemoryEffects::WRITE)",
        "true",
    ),
    Mutant(
        "early-cse/write-back-clobbered",
        "passes/src/transforms/scalar/early_cse.rs",
        "self.check_unchanged(&view, earlier, store.inst, &location).is_ok()",
        "true",
    ),
    Mutant(
        "gvn/pre-above-exit",
        "passes/src/transforms/memory/gvn/pre.rs",
        "!view.ssa().is_reached_from_start(view.func, load.inst)",
        "false",
    ),
    Mutant(
        "dse/seen-after-unwind", "passes/src/analysis/liveness.rs", "view.is_dead_after(Exit::Unwind, location)", "true"
    ),
    Mutant(
        "dse/loop-skips-store",
        "passes/src/analysis/loop_overwrite.rs",
        "flow.dom.dominates(block, latch)",
        "true",
    ),
    Mutant(
        "memcpyopt/call-slot-dest-seen",
        "passes/src/transforms/memory/memcpyopt/call_slot.rs",
        "view.obstacle(&motion, access)",
        "None",
    ),
    Mutant(
        "memcpyopt/source-overwritten",
        "passes/src/transforms/memory/memcpyopt/forward.rs",
        "view.obstacle_to_later_read(earlier, view.ssa().state_before(view.func, user), &original)",
        "Clobber::None",
    ),
    Mutant(
        "licm/hoist-may-fault", "passes/src/transforms/loops/licm/hoist.rs", "effects.is_speculatable(inst)", "true"
    ),
    Mutant(
        "licm/store-may-not-run",
        "passes/src/transforms/loops/licm/promote.rs",
        "earlier_store.is_some() || is_private()",
        "true",
    ),
)
