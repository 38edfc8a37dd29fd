//! The order in which a function's constraints take effect, which only the flow-sensitive analysis needs.

use std::ops::Range;

use cranelift_entity::EntityRef;
use memopt_ir::cfg::Cfg;
use memopt_ir::{Block, Components, Inst, Intrinsic, MemoryEffects, MemoryKind, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::constraints::{Constraint, Constraints};
use crate::Effects;
use crate::address::Addresses;

/// Which objects may change at some point without a store that says so. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub(crate) enum Barrier {
    #[default]
    None,
    /// Those that have escaped: something is written through a pointer that may be any of them.
    Escaped,
    /// Those that a global leads to: the outside may call back, or another thread's stores become visible.
    Shared,
    All,
}

/// Something that reads or writes pointers in memory. `offset` counts from the function's first constraint.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    Barrier(Barrier),
    /// A load that no other thread may race with. Any other sees all that is ever stored.
    Load {
        offset: usize,
    },
    /// It `fills_cell` if it writes whole cells, and each one that its extent names.
    Store {
        offset: usize,
        fills_cell: bool,
    },
    Call {
        offset: usize,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct BlockOutline {
    pub(crate) events: Range<usize>,
    pub(crate) predecessors: Vec<usize>,
    pub(crate) returns: bool,
    pub(crate) is_in_cycle: bool,
}

/// The reachable blocks, the entry first, and their events.
#[derive(Clone, Default, Debug)]
pub(crate) struct Outline {
    pub(crate) blocks: Vec<BlockOutline>,
    pub(crate) events: Vec<Event>,
    /// The `alloca`s and the calls that may make more than one object in a call of the function.
    pub(crate) repeated_sites: FxHashSet<Value>,
}

impl Outline {
    /// `ends` has the length of the list of constraints before the function, after its arguments, and after each
    /// instruction in reverse postorder.
    pub(crate) fn new(
        effects: Effects,
        addresses: &mut Addresses,
        cfg: &Cfg,
        all: &Constraints,
        ends: &[usize],
    ) -> Self {
        let (func, order) = (effects.func, cfg.reverse_postorder());
        let mut numbers = vec![0; func.block_capacity()];
        order.iter().enumerate().for_each(|(number, block)| numbers[block.index()] = number);
        let mut outline = Self::default();
        let mut spans = ends.windows(2).map(|pair| pair[0]..pair[1]);
        outline.add_constraints(all, ends[0], spans.next().unwrap_or_default(), true, false);
        let mut start = 0;
        let cyclic = find_cyclic_blocks(cfg);
        for &block in order {
            let is_in_cycle = cyclic.contains(&block);
            // An exception leaves its callees in the middle, where no edge shows their state.
            if is_pad(effects, block) {
                outline.events.push(Event::Barrier(Barrier::All));
            }
            for (inst, span) in func.insts(block).zip(&mut spans) {
                if is_in_cycle && all.list[span.clone()].iter().any(|it| matches!(it, Constraint::AddressOf { .. })) {
                    outline.repeated_sites.insert(inst.into());
                }
                let barrier = barrier(effects, inst, &all.list[span.clone()]);
                let is_plain = match func.op(inst) {
                    Op::Load(access) => access.is_simple(),
                    _ => func.as_mem_intrinsic(effects.ctx, inst).is_some_and(|copy| !copy.volatile),
                };
                let fills_cell = fills_cell(effects, addresses, inst, all.cell_bytes);
                outline.add_constraints(all, ends[0], span, is_plain, fills_cell);
                outline.events.extend((barrier != Barrier::None).then_some(Event::Barrier(barrier)));
            }
            let reachable = cfg.predecessors(block).iter().filter(|&&from| cfg.is_reachable(from));
            let predecessors = reachable.map(|from| numbers[from.index()]).collect();
            let returns = func.op(func.terminator(block)) == Op::Ret;
            outline.blocks.push(BlockOutline {
                events: start..outline.events.len(),
                predecessors,
                returns,
                is_in_cycle,
            });
            start = outline.events.len();
        }
        outline
    }

    fn add_constraints(
        &mut self,
        all: &Constraints,
        first: usize,
        span: Range<usize>,
        is_plain: bool,
        fills_cell: bool,
    ) {
        for place in span {
            let offset = place - first;
            self.events.extend(match all.list[place] {
                Constraint::Load { .. } if is_plain => Some(Event::Load { offset }),
                Constraint::Store { .. } => Some(Event::Store { offset, fills_cell }),
                Constraint::Call { .. } | Constraint::DirectCall { .. } => Some(Event::Call { offset }),
                _ => None,
            });
        }
    }
}

fn find_cyclic_blocks(cfg: &Cfg) -> FxHashSet<Block> {
    let mut components = Components::default();
    components.search(cfg.reverse_postorder().iter().copied(), |block, nth| cfg.predecessors(block).get(nth).copied());
    let is_cycle = |blocks: &&[Block]| blocks.len() > 1 || cfg.predecessors(blocks[0]).contains(&blocks[0]);
    components.iter().filter(is_cycle).flatten().copied().collect()
}

fn is_pad(effects: Effects, block: Block) -> bool {
    let first = effects.func.op(effects.func.first_non_phi(block));
    matches!(first, Op::LandingPad { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. })
}

fn fills_cell(effects: Effects, addresses: &mut Addresses, inst: Inst, cell_bytes: i64) -> bool {
    let Effects { ctx, func, .. } = effects;
    let (pointer, is_whole) = match (func.as_store(inst), func.as_mem_intrinsic(ctx, inst)) {
        (Some(store), _) => {
            let bytes = ctx.store_bytes(func.type_of(ctx, store.value));
            (store.pointer, store.access.is_simple() && bytes == Some(cell_bytes as u64))
        }
        // It is copied a cell at a time. A `memmove` may read a cell after the event that stands for writing it.
        (_, Some(copy)) if func.intrinsic(ctx, inst) == Some(Intrinsic::Memcpy) && !copy.volatile => {
            (copy.dest, ctx.as_u64(copy.length).is_some_and(|bytes| bytes > 0 && bytes % cell_bytes as u64 == 0))
        }
        _ => return false,
    };
    is_whole
        && func.type_of(ctx, pointer) == Type::PTR
        && addresses.of(effects, pointer).constant_offset().is_some_and(|offset| offset % cell_bytes == 0)
}

/// What `inst` may write besides what its `constraints` say.
fn barrier(effects: Effects, inst: Inst, constraints: &[Constraint]) -> Barrier {
    let Effects { ctx, func, .. } = effects;
    let is_followed = |constraint: &Constraint| match constraint {
        Constraint::Call { signature, .. } => signature.ty != Type::VOID,
        _ => matches!(constraint, Constraint::DirectCall { .. }),
    };
    let behavior = effects.behavior(inst);
    let has_store = constraints.iter().any(|constraint| matches!(constraint, Constraint::Store { .. }));
    if constraints.iter().any(is_followed) && effects.call(inst).sig.bundles.is_empty()
        || func.is_lifetime_marker(ctx, inst)
    {
        Barrier::None
    } else if behavior.may_synchronize || behavior.is_ordered || behavior.memory.on(MemoryKind::Other).may_write() {
        Barrier::Shared
    } else if !behavior.memory.intersects(MemoryEffects::WRITE) || has_store && func.as_store(inst).is_some() {
        Barrier::None
    } else {
        Barrier::Escaped
    }
}
