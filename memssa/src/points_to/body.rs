//! The constraints of one function, and the list of what it touches.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use memopt_ir::cfg::Cfg;
use memopt_ir::{
    Align, AttrKind, BinOp, Block, Call, Captures, CastOp, Function, Global, Inst, Intrinsic, MemIntrinsic, MemSource,
    MemoryEffects, MemoryKind, ModRef, Op, Type, Value, ValueKind,
};
use rustc_hash::FxHashSet;

use super::builder::{Builder, Order};
use super::carriers::{holds_pointers, scalars};
use super::constraints::{
    Constraint, Extent, MAX_CELLS, Node, Object, Offsets, Shift, Signature, Site, Size, fixed_part,
};
use super::entry::runs_foreign_code;
use super::locks::MutexCall;
use super::outline::Outline;
use crate::address::Addresses;
use crate::util::gcd;
use crate::{Address, BaseKind, Effects, InitialBytes, Term};
use memopt_ir::facts::{Interval, Ranges};

/// The length of a copy between the starts of two blocks of unknown size.
const WHOLE_BLOCK: u64 = u64::MAX >> 1;

#[derive(Clone, Default)]
pub(crate) struct Body {
    /// The node of each argument and then of each instruction, if it is a base or has been needed as a value.
    nodes: Vec<PackedOption<Node>>,
    arg_count: usize,
    /// What it touches other than through its arguments and its own slots. Its callers know those better.
    pub(crate) accesses: Vec<(Node, ModRef)>,
    /// The pointers that it calls, with the type of each call.
    pub(crate) callees: Vec<(Node, Type)>,
    /// What it lets code outside the module, or another thread, do.
    pub(crate) outside: ModRef,
    /// The calls that may free a pointer without a body that says so.
    pub(crate) frees: Vec<(Inst, Node)>,
    /// The calls on a mutex, in the order of their indices.
    pub(crate) mutexes: Vec<(Inst, (Node, Extent))>,
    /// What else it reads or lends to the outside, if the module has mutexes.
    pub(crate) reads: Vec<(Node, Extent)>,
    /// The block that each instruction was in, if the analysis follows order.
    blocks: Vec<PackedOption<Block>>,
    /// Whether the module names it other than as the callee of a direct call.
    pub(crate) is_address_used: bool,
    /// Whether it does what the constraints cannot express, so that all its pointers have escaped.
    pub(crate) is_open: bool,
    /// Whether it calls code, other than through its own pointers, that may in turn call anything by name.
    pub(crate) runs_foreign_code: bool,
    pub(crate) outline: Option<Box<Outline>>,
}

impl Body {
    #[inline]
    fn slot(&self, value: Value) -> Option<usize> {
        match value.kind() {
            ValueKind::Arg(arg) => Some(arg.index()),
            ValueKind::Inst(inst) => Some(self.arg_count + inst.index()),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn node(&self, value: Value) -> Option<Node> {
        self.nodes.get(self.slot(value)?)?.expand()
    }

    /// The instructions that `func` has gained since its constraints were made.
    pub(crate) fn newer_insts<'a>(&self, func: &'a Function) -> impl Iterator<Item = Inst> + use<'a> {
        (self.nodes.len() - self.arg_count..func.inst_capacity()).map(Inst::new).filter(|&inst| func.is_live(inst))
    }

    pub(crate) fn remember_blocks(&mut self, func: &Function) {
        self.blocks = vec![None.into(); func.inst_capacity()];
        func.all_insts().for_each(|inst| self.blocks[inst.index()] = func.block_of(inst).into());
    }

    /// Whether `value` has left the block that was remembered for it. What follows from order holds only for the runs
    /// that get that far, and a hoisted value is computed in others too:
    ///
    /// ```llvm
    /// store ptr @a, ptr %null     ; no run gets past this,
    /// %p = load ptr, ptr @slot    ; so %p has no target here, and has one once it is hoisted
    /// ```
    pub(crate) fn has_moved(&self, func: &Function, value: Value) -> bool {
        let Some(inst) = value.as_inst() else { return false };
        let home = self.blocks.get(inst.index());
        home.is_some_and(|home| !func.is_live(inst) || home.expand() != Some(func.block_of(inst)))
    }
}

struct BodyBuilder<'a, 'm> {
    module: &'a mut Builder<'m>,
    effects: Effects<'a>,
    addresses: Addresses,
    body: Body,
    result: Node,
    /// The places that [`forget_offsets`](Self::forget_offsets) has been given.
    forgotten: FxHashSet<(Node, Extent)>,
}

pub(crate) fn build(module: &mut Builder, effects: Effects) -> Body {
    let Effects { ctx, func, .. } = effects;
    let arg_count = func.args().len();
    let is_open = effects.is_unsplit_coroutine() || func.attrs(ctx).has(AttrKind::NullPointerIsValid);
    let body =
        Body { nodes: vec![None.into(); arg_count + func.inst_capacity()], arg_count, is_open, ..Body::default() };
    let signature = module.signature(func.global()).cloned();
    let result = signature.as_ref().and_then(|signature| signature.result).unwrap_or(Node::OUTSIDE);
    let (addresses, forgotten) = Default::default();
    let mut builder = BodyBuilder { module, effects, addresses, body, result, forgotten };
    let mut ends = Vec::new();
    let mut mark =
        |module: &Builder| ends.extend((module.order == Order::Kept).then_some(module.constraints.list.len()));
    mark(builder.module);
    builder.arguments(signature);
    mark(builder.module);
    let cfg = Cfg::new(func);
    for inst in cfg.reverse_postorder().iter().flat_map(|&block| func.insts(block)) {
        builder.inst(&cfg, inst);
        mark(builder.module);
    }

    let BodyBuilder { module, mut body, mut addresses, .. } = builder;
    if module.order == Order::Kept {
        body.outline = Some(Box::new(Outline::new(effects, &mut addresses, &cfg, &module.constraints, &ends)));
    }
    if body.is_open {
        // A `longjmp` or a resumption brings back the function's pointers from where no constraint has put them.
        body.outside = ModRef::BOTH;
        for node in body.nodes.iter().filter_map(|node| node.expand()) {
            module.constraints.escape(node);
            module.constraints.copy(node, Node::OUTSIDE, Shift::NONE);
        }
    }
    body.accesses.sort_unstable_by_key(|access| access.0);
    body.accesses.dedup();
    body.mutexes.sort_unstable_by_key(|call| call.0);
    body
}

impl BodyBuilder<'_, '_> {
    fn owner(&self) -> Global {
        self.effects.func.global()
    }

    fn is_tracked(&self, value: Value) -> bool {
        self.effects.func.type_of(self.effects.ctx, value) == Type::PTR
    }

    fn has_node(&self, value: Value) -> bool {
        holds_pointers(self.effects.ctx, self.effects.func.type_of(self.effects.ctx, value))
    }

    fn arguments(&mut self, signature: Option<Signature>) {
        let Effects { ctx, func, .. } = self.effects;
        for arg in func.args().filter(|&arg| holds_pointers(ctx, func.type_of(ctx, arg.into()))) {
            let passed =
                signature.as_ref().and_then(|signature| signature.params[arg.index()]).unwrap_or(Node::OUTSIDE);
            let Some(ty) = func.arg_attrs(ctx, arg).ty(AttrKind::ByVal) else {
                self.body.nodes[arg.index()] = passed.into();
                continue;
            };
            let (start, bytes) = (Offsets::exactly(0), ctx.alloc_bytes(ty));
            let size = bytes.map_or(Size::Unknown, Size::Exactly);
            let (copy, _) = self.new_object(Site::Stack(self.owner(), arg.into()), arg.into(), size);
            self.note_read((passed, Extent::ALL));
            self.copy_memory((copy, start), (passed, start), bytes);
            let align = func.arg_attrs(ctx, arg).align().or_else(|| Some(ctx.layout(ty)?.align));
            if !self.is_aligned(arg.into(), align) {
                self.forget_offsets((copy, Extent::ALL));
            }
        }
    }

    /// The node of a value of the function, made when it is first needed.
    fn node(&mut self, value: Value) -> Node {
        let Some(slot) = self.body.slot(value) else { return self.module.base_node(value) };
        let node = self.body.nodes[slot].expand().unwrap_or_else(|| self.module.constraints.add_node());
        self.body.nodes[slot] = node.into();
        node
    }

    /// Says that `inst` may be any pointer that has escaped. Most results need no node of their own for that.
    fn comes_from_outside(&mut self, inst: Inst) {
        let slot = self.body.arg_count + inst.index();
        match self.body.nodes[slot].expand() {
            Some(node) => self.module.constraints.copy(node, Node::OUTSIDE, Shift::NONE),
            None if self.has_node(inst.into()) => self.body.nodes[slot] = Node::OUTSIDE.into(),
            None => {}
        }
    }

    fn new_object(&mut self, site: Site, value: Value, size: Size) -> (Node, Object) {
        let (to, object) = (self.node(value), self.module.constraints.add_object(site, size));
        self.module.constraints.list.push(Constraint::AddressOf { to, object });
        (to, object)
    }

    /// The node of the base of an operand, and its address if it is a pointer. `None` if it holds no pointer at all.
    fn base(&mut self, value: Value) -> Option<(Node, Option<Address>)> {
        let ctx = self.effects.ctx;
        let is_zero = || ctx.is_zero(value) && !(self.has_node(value) && self.effects.is_null_valid());
        if value.is_const() && (is_zero() || ctx.is_undef_or_poison(value)) && !self.body.is_open {
            return None;
        } else if !self.is_tracked(value) {
            if !value.is_const() && self.has_node(value) {
                return Some((self.node(value), None));
            }
            value.as_const().into_iter().for_each(|constant| self.module.escape_constant(constant));
            return Some((Node::OUTSIDE, None));
        }
        let address = self.addresses.of(self.effects, value);
        if value.is_const() && address.constant_offset().is_none() {
            // Its indices may be made from the addresses of other globals.
            value.as_const().into_iter().for_each(|constant| self.module.escape_constant(constant));
        }
        Some((self.node(address.base), Some(address)))
    }

    /// Makes `value` flow into `to`.
    fn flow(&mut self, to: Node, value: Value) {
        if let Some((from, address)) = self.base(value) {
            let offset = address.filter(|_| to != Node::OUTSIDE).map_or(Some(0), |address| address.constant_offset());
            self.module.constraints.copy(to, from, self.module.constraints.shift(offset));
        }
    }

    /// A node that holds `value`, unless that is no pointer at all.
    fn value(&mut self, value: Value) -> Option<Node> {
        let (base, address) = self.base(value)?;
        if base == Node::OUTSIDE || address.is_none_or(|address| address.constant_offset() == Some(0)) {
            return Some(base);
        }
        let node = self.module.constraints.add_node();
        self.flow(node, value);
        Some(node)
    }

    /// Notes an access through `pointer`, and gives its base and the offsets that it may have from that.
    fn access(&mut self, pointer: Value, effects: ModRef) -> (Node, Offsets) {
        let (node, address) = self.base(pointer).unwrap_or((Node::OUTSIDE, None));
        let is_own = address.is_some_and(|address| address.kind == BaseKind::Stack || address.base.as_arg().is_some());
        if !is_own && effects != ModRef::NONE && self.body.accesses.last() != Some(&(node, effects)) {
            self.body.accesses.push((node, effects));
        }
        let Some(address) = address.filter(|_| node != Node::OUTSIDE) else { return (node, Offsets::ANY) };
        let ranges = Ranges { ctx: self.effects.ctx, func: self.effects.func, flow: None };
        let add = |sum: Interval, term: &Term| sum.plus(term.range(&ranges, None).times(term.scale.into()));
        let terms = self.addresses.terms(address.terms);
        let offsets = terms.iter().fold(Interval::single(address.offset.into()), add);
        let may_wrap = !address.is_exact && !Interval::signed(address.width.into()).contains(offsets);
        let mut stride = terms.iter().fold(0, |stride, term| gcd(stride, i128::from(term.scale).abs())).max(1);
        let (mut low, mut high) = (offsets.low.max(Offsets::ANY.low), offsets.high.min(Offsets::ANY.high));
        if may_wrap {
            // A sum that wraps keeps only its low bits: `24 * %i` can be any multiple of 8.
            stride = 1 << stride.trailing_zeros().min(u32::from(address.width) - 1);
            (low, high) = (Offsets::ANY.low, Offsets::ANY.high);
        }
        low += (i128::from(address.offset) - low).rem_euclid(stride);
        (node, if low <= high { Offsets { low, high, stride: stride as u64 } } else { Offsets::ANY })
    }

    fn place(&mut self, pointer: Value, bytes: Option<u64>, effects: ModRef) -> (Node, Extent) {
        let (node, offsets) = self.access(pointer, effects);
        (node, self.module.constraints.extent(offsets, bytes))
    }

    fn note_read(&mut self, place: (Node, Extent)) {
        if self.module.mutex_bytes.is_some() && place.0 != Node::OUTSIDE {
            self.body.reads.push(place);
        }
    }

    fn read(&mut self, inst: Inst, place: (Node, Extent)) {
        self.note_read(place);
        if place.0 == Node::OUTSIDE {
            return self.comes_from_outside(inst);
        }
        let to = if self.has_node(inst.into()) { self.node(inst.into()) } else { Node::OUTSIDE };
        self.module.constraints.load(to, place);
    }

    fn write(&mut self, place: (Node, Extent), value: Value) {
        if place.0 == Node::OUTSIDE {
            self.flow(Node::OUTSIDE, value);
        } else if let Some(from) = self.value(value) {
            self.module.constraints.store(place, from);
        } else if self.module.order == Order::Kept {
            // Null adds nothing to a cell, but it may replace what is there.
            let nothing = self.module.constraints.add_node();
            self.module.constraints.store(place, nothing);
        }
    }

    /// Whether `pointer`, which is said to have the alignment `stated`, is a multiple of a cell's size.
    fn is_aligned(&mut self, pointer: Value, stated: Option<Align>) -> bool {
        let cell_bytes = self.module.constraints.cell_bytes;
        let suffices = |align: Align| align.bytes() >= cell_bytes as u64;
        if stated.is_some_and(suffices) {
            return true;
        }
        let address = self.addresses.of(self.effects, pointer);
        suffices(self.effects.known_align(address.base))
            && address.constant_offset().is_some_and(|offset| offset % cell_bytes == 0)
    }

    /// Follows a write of so many bytes, or any number, where it may cover only a part of a pointer.
    ///
    /// ```llvm
    /// store ptr getelementptr (i8, ptr @page, i64 8), ptr %slot
    /// store i8 0, ptr %slot      ; %slot now holds @page itself, if that is aligned to 256
    /// ```
    ///
    /// Invariant: a pointer in memory has a known offset only at an aligned address. So an aligned write replaces whole
    /// pointers, except in its last bytes.
    fn write_parts(&mut self, (node, offsets): (Node, Offsets), bytes: Option<u64>, is_aligned: bool) {
        let constraints = &self.module.constraints;
        let whole = bytes.filter(|_| is_aligned).map_or(0, |bytes| bytes - bytes % constraints.cell_bytes as u64);
        if bytes != Some(whole) {
            self.forget_offsets((node, constraints.extent(offsets.plus(whole), bytes.map(|bytes| bytes - whole))));
        }
    }

    /// Lets the pointers at `place` point anywhere in their objects.
    fn forget_offsets(&mut self, place: (Node, Extent)) {
        if place.0 == Node::OUTSIDE || self.module.order == Order::Dropped && !self.forgotten.insert(place) {
            return;
        }
        let constraints = &mut self.module.constraints;
        let held = constraints.add_node();
        constraints.load(held, place);
        constraints.copy(held, held, Shift::Unknown);
        constraints.store(place, held);
    }

    /// The same as [`write_parts`](Self::write_parts), for a store of `value`.
    fn store_parts(&mut self, pointer: Value, value: Value, align: Align) {
        let Effects { ctx, func, .. } = self.effects;
        let (ty, cell_bytes) = (func.type_of(ctx, value), self.module.constraints.cell_bytes as u64);
        let is_packed =
            scalars(ctx, ty).is_some_and(|all| all.iter().any(|it| it.1 == Type::PTR && it.0 % cell_bytes != 0));
        let (bytes, is_aligned) = (ctx.store_bytes(ty), !is_packed && self.is_aligned(pointer, Some(align)));
        if !is_aligned || bytes.is_none_or(|bytes| bytes % cell_bytes != 0) {
            let start = self.access(pointer, ModRef::NONE);
            self.write_parts(start, bytes, is_aligned);
        }
    }

    /// Adds what the scalars of a carrier, other than its pointers, take from memory or put there.
    fn move_other_scalars(&mut self, pointer: Value, carrier: Value, effects: ModRef) {
        let Effects { ctx, func, .. } = self.effects;
        let Some(scalars) = scalars(ctx, func.type_of(ctx, carrier)) else { return };
        let (node, offsets) = self.access(pointer, ModRef::NONE);
        let constraints = &mut self.module.constraints;
        for (start, ty) in scalars.into_iter().filter(|scalar| scalar.1 != Type::PTR) {
            let place = (node, constraints.extent(offsets.plus(start), ctx.store_bytes(ty)));
            if effects.may_write() {
                constraints.store(place, Node::OUTSIDE)
            } else {
                constraints.load(Node::OUTSIDE, place)
            }
        }
    }

    fn inst(&mut self, cfg: &Cfg, inst: Inst) {
        let Effects { ctx, func, .. } = self.effects;
        let (op, operands) = (func.op(inst), func.operands(inst));
        let size_of = |value| ctx.store_bytes(func.type_of(ctx, value));
        let is_tracked = func.inst_type(inst) == Type::PTR;
        if op.call_sig().is_none() && !op.is_arithmetic() {
            self.body.outside |= self.effects.behavior(inst).memory.on(MemoryKind::Other);
        }
        match op {
            Op::Alloca { .. } if is_tracked => {
                let size = func.alloca_bytes(ctx, inst).map_or(Size::Unknown, Size::Exactly);
                self.new_object(Site::Stack(self.owner(), inst.into()), inst.into(), size);
            }
            Op::Load(access) => {
                let effects = if access.is_unordered() { ModRef::REF } else { ModRef::BOTH };
                let place = self.place(operands[0], size_of(inst.into()), effects);
                // Bytes that nothing uses carry no pointer away.
                if func.is_used(inst) || self.has_node(inst.into()) {
                    self.read(inst, place);
                    self.move_other_scalars(operands[0], inst.into(), ModRef::REF);
                }
            }
            Op::Store(access) => {
                let effects = if access.is_unordered() { ModRef::MOD } else { ModRef::BOTH };
                let place = self.place(operands[1], size_of(operands[0]), effects);
                self.write(place, operands[0]);
                self.move_other_scalars(operands[1], operands[0], ModRef::MOD);
                self.store_parts(operands[1], operands[0], access.align);
            }
            Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                let place = self.place(operands[0], size_of(operands[1]), ModRef::BOTH);
                self.read(inst, place);
                operands[1..].iter().for_each(|&value| self.write(place, value));
                self.store_parts(operands[0], operands[1], access.align);
            }
            Op::Phi | Op::Select if self.has_node(inst.into()) => {
                let to = self.node(inst.into());
                match op {
                    Op::Phi => {
                        func.incoming(inst).filter(|arm| cfg.is_reachable(arm.1)).for_each(|arm| self.flow(to, arm.0))
                    }
                    _ => operands[1..].iter().for_each(|&arm| self.flow(to, arm)),
                }
            }
            Op::Gep(_) | Op::Freeze | Op::Cast(CastOp::BitCast) if is_tracked && self.is_tracked(operands[0]) => {
                if self.addresses.of(self.effects, inst.into()).base == inst.into() {
                    let from = self.base(operands[0]).map_or(Node::OUTSIDE, |base| base.0);
                    let to = self.node(inst.into());
                    self.module.constraints.copy(to, from, Shift::Unknown);
                }
                self.escape_constants(&operands[1..]);
            }
            Op::InsertValue(_) | Op::ExtractValue(_) | Op::InsertElement | Op::ExtractElement | Op::ShuffleVector
                if self.has_node(operands[0]) =>
            {
                let to = self.has_node(inst.into()).then(|| self.node(inst.into()));
                for &operand in operands {
                    match to {
                        _ if !self.has_node(operand) => self.flow(Node::OUTSIDE, operand),
                        Some(to) => self.flow(to, operand),
                        // A long vector has no node. Any other result without one has no pointer.
                        None if op == Op::ShuffleVector || operand.is_const() => self.flow(Node::OUTSIDE, operand),
                        None => {}
                    }
                }
            }
            Op::Ret => operands.iter().for_each(|&value| self.flow(self.result, value)),
            Op::ICmp(_) if self.is_tracked(operands[0]) => {}
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => self.call(&self.effects.call(inst)),
            _ => {
                operands.iter().for_each(|&operand| self.flow(Node::OUTSIDE, operand));
                self.comes_from_outside(inst);
            }
        }
    }

    /// An integer constant may be made from the address of a global.
    fn escape_constants(&mut self, integers: &[Value]) {
        for constant in integers.iter().filter_map(|value| value.as_const()) {
            self.module.escape_constant(constant);
        }
    }

    fn call(&mut self, call: &Call) {
        let Effects { ctx, func, .. } = self.effects;
        match call.intrinsic {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume) => return,
            Some(Intrinsic::ThreadLocalAddress) if !self.body.is_open => return,
            Some(_) if let Some(transfer) = func.as_mem_intrinsic(ctx, call.inst) => {
                return self.transfer(call, transfer);
            }
            _ => {}
        }
        self.body.is_open |= call.returns_twice();
        if !call.sig.bundles.is_empty() {
            self.body.outside = ModRef::BOTH;
            func.operands(call.inst)[1 + call.args.len()..].iter().for_each(|&value| self.flow(Node::OUTSIDE, value));
        }
        let memory = self.effects.behavior(call.inst).memory;
        let allocation = self.effects.allocation(call.inst).filter(|_| self.is_tracked(call.inst.into()));
        let named = call.target.and_then(|callee| self.module.signature(callee).map(|_| callee));
        let pointer =
            if call.target.is_none() { self.value(call.callee).filter(|&node| node != Node::OUTSIDE) } else { None };
        if named.is_none() && pointer.is_none() {
            self.body.outside |= memory.on(MemoryKind::Other);
            self.body.accesses.push((Node::OUTSIDE, memory.on(MemoryKind::Errno)));
            self.body.runs_foreign_code |= runs_foreign_code(self.effects, call);
            self.call_outside(call, memory, allocation.is_some());
        } else {
            for (position, &arg) in
                call.args.iter().enumerate().filter(|&(_, &arg)| func.type_of(ctx, arg) == Type::PTR)
            {
                self.access(arg, self.effects.arg_effects(call, position, memory.on(MemoryKind::Argument)));
            }
            self.call_inside(call, named, pointer, allocation.is_some());
        }
        if let Some(allocation) = allocation {
            let bytes = allocation.size.and_then(|(size, count)| {
                ctx.as_u64(size)?.checked_mul(count.map_or(Some(1), |count| ctx.as_u64(count))?)
            });
            let bound = if self.effects.allocates_exactly(call.inst) { Size::Exactly } else { Size::AtLeast };
            let size = bytes.map_or(Size::Unknown, bound);
            let (node, _) = self.new_object(Site::Heap(self.owner(), call.inst.into()), call.inst.into(), size);
            self.body.accesses.push((node, ModRef::MOD));
            self.module.wrapped.extend(call.target.map(|callee| (callee, node)));
            if allocation.initial == InitialBytes::Unknown {
                self.module.constraints.store((node, Extent::ALL), Node::OUTSIDE);
            }
        }
    }

    /// A call whose callee may have its body here: it is `named`, or among the targets of `pointer`.
    fn call_inside(&mut self, call: &Call, named: Option<Global>, pointer: Option<Node>, allocates: bool) {
        let ty = fixed_part(self.effects.ctx, call.sig.signature);
        let fixed = self.effects.ctx.function_type(ty).map_or(0, |ty| ty.params.len());
        let mut params = Vec::with_capacity(fixed);
        for (position, &arg) in call.args.iter().enumerate() {
            let is_bound = position < fixed && self.has_node(arg);
            if !is_bound {
                self.flow(Node::OUTSIDE, arg);
            }
            let param = is_bound.then(|| self.value(arg).unwrap_or_else(|| self.module.constraints.add_node()));
            params.extend((position < fixed).then_some(param));
        }
        let wrapper = named.filter(|&callee| self.module.is_wrapper[callee] && !allocates);
        let result = self.has_node(call.inst.into()).then(|| match wrapper {
            // An allocator with a body may keep a list of its blocks, but no caller reaches them through that.
            _ if allocates => Node::OUTSIDE,
            Some(_) => self.module.constraints.add_node(),
            None => self.node(call.inst.into()),
        });
        let signature = Box::new(Signature { ty, params, result });
        if let Some((function, address)) = named.and_then(|callee| self.module.globals[callee]) {
            self.body.callees.push((address, ty));
            // An allocator's `realloc` may return its block as it is, with more bytes than were first asked for.
            let handed_back = call.find_arg(AttrKind::AllocatedPointer).map(|position| call.args[position]);
            let freed = handed_back.and_then(|pointer| self.base(pointer));
            self.body.frees.extend(freed.map(|(node, _)| (call.inst, node)));
            self.module.constraints.list.push(Constraint::DirectCall { function, signature });
        } else if let Some(callee) = pointer {
            self.body.frees.extend(signature.params.iter().flatten().map(|&node| (call.inst, node)));
            self.module.constraints.list.push(Constraint::Call { callee, signature });
            self.body.callees.push((callee, ty));
        }
        if let Some((callee, block)) = wrapper.zip(result) {
            let (node, outer) =
                self.new_object(Site::Heap(self.owner(), call.inst.into()), call.inst.into(), Size::Unknown);
            self.module.wrapper_calls.add(outer, block);
            self.copy_memory((node, Offsets::exactly(0)), (block, Offsets::exactly(0)), Some(WHOLE_BLOCK));
            self.module.wrapped.push((callee, node));
        }
    }

    /// A call of which only the attributes are known.
    fn call_outside(&mut self, call: &Call, memory: MemoryEffects, allocates: bool) {
        let Effects { ctx, func, .. } = self.effects;
        // Even a pointer that the callee does not keep may be handed to a function of this module meanwhile.
        let has_body = call.target.is_some_and(|callee| !ctx.global(callee).is_declaration());
        let may_call_back = has_body || memory.on(MemoryKind::Other) != ModRef::NONE;
        let freed = self.effects.freed_pointer(call.inst);
        if MutexCall::of(ctx, call).is_some() {
            let mutex = self.place(call.args[0], self.module.mutex_bytes, ModRef::BOTH);
            self.body.mutexes.push((call.inst, mutex));
            return self.comes_from_outside(call.inst);
        }
        for (position, &arg) in call.args.iter().enumerate() {
            let effects = self.effects.arg_effects(call, position, memory.on(MemoryKind::Argument));
            if !self.is_tracked(arg) {
                // A vector of pointers, or a pointer of another address space, leads to whatever has escaped.
                if ctx.is_pointer(ctx.scalar_type(func.type_of(ctx, arg))) {
                    self.access(arg, effects);
                }
                self.flow(Node::OUTSIDE, arg);
                continue;
            }
            let info = self.effects.arg_captures(call, position);
            let node = self.access(arg, effects).0;
            if freed == Some(arg) || self.effects.may_free(call, position) {
                self.body.frees.push((call.inst, node));
            }
            // An address that is kept counts too, as `ptrtoaddr` does: it tells one call's block from the next one's.
            let captures = info.otherwise | info.by_return;
            if freed == Some(arg) {
                continue;
            } else if may_call_back || captures.intersects(Captures::PROVENANCE) || captures.contains(Captures::ADDRESS)
            {
                self.module.constraints.escape(node);
                continue;
            }
            // It may still call this argument, with pointers of its own choice. No function has the type `void`.
            if call.intrinsic.is_none() && !call.has(AttrKind::NoCallback) && !self.effects.is_leaf_library_call(call) {
                let signature = Box::new(Signature { ty: Type::VOID, params: Vec::new(), result: None });
                self.module.constraints.list.push(Constraint::Call { callee: node, signature });
            }
            self.note_read((node, Extent::ALL));
            if effects.may_read() {
                self.module.constraints.load(Node::OUTSIDE, (node, Extent::ALL));
            }
            if effects.may_write() {
                self.module.constraints.store((node, Extent::ALL), Node::OUTSIDE);
            }
            // It may write a part of a pointer. One that it can read has escaped, and has no offset to lose.
            if effects == ModRef::MOD {
                self.forget_offsets((node, Extent::ALL));
            }
        }
        if !allocates {
            self.comes_from_outside(call.inst);
        }
    }

    fn transfer(&mut self, call: &Call, transfer: MemIntrinsic) {
        let bytes = self.effects.ctx.as_u64(transfer.length);
        self.escape_constants(&[transfer.length]);
        let dest = self.access(transfer.dest, ModRef::MOD);
        let mut is_aligned = self.is_aligned(transfer.dest, call.arg_align(0));
        match transfer.source {
            MemSource::Byte(byte) => self.write((dest.0, self.module.constraints.extent(dest.1, bytes)), byte),
            MemSource::Pointer(source) => {
                is_aligned &= self.is_aligned(source, call.arg_align(1));
                let source = self.access(source, ModRef::REF);
                self.note_read((source.0, self.module.constraints.extent(source.1, bytes)));
                self.copy_memory(dest, source, bytes);
            }
        }
        if !(is_aligned && self.is_whole_cells(transfer.length)) {
            self.write_parts(dest, bytes, is_aligned);
        }
    }

    /// Whether `length` is some number times a multiple of a cell's size, as `n * sizeof(void *)` is.
    fn is_whole_cells(&self, length: Value) -> bool {
        let Effects { ctx, func, .. } = self.effects;
        let zeros = match func.def(length) {
            Some((inst, Op::Binary(BinOp::Shl))) => ctx.as_u64(func.operand(inst, 1)),
            Some((inst, Op::Binary(BinOp::Mul))) => {
                ctx.as_u64(func.operand(inst, 1)).map(|by| by.trailing_zeros().into())
            }
            _ => None,
        };
        zeros.is_some_and(|zeros| zeros >= self.module.constraints.cell_bytes.trailing_zeros().into())
    }

    /// Copies cell by cell, as far as cells are told apart.
    fn copy_memory(&mut self, dest: (Node, Offsets), source: (Node, Offsets), bytes: Option<u64>) {
        let constraints = &mut self.module.constraints;
        let step = constraints.cell_bytes as u64;
        let is_whole = dest.0 == Node::OUTSIDE || source.0 == Node::OUTSIDE;
        let parts = match bytes {
            _ if is_whole => 1,
            Some(WHOLE_BLOCK) => MAX_CELLS.into(),
            Some(bytes) => bytes.div_ceil(step).min(constraints.max_cells.into()),
            None => 1,
        };
        for part in 0..parts {
            let (start, is_last) = (part * step, part + 1 == parts);
            let length = if is_last { bytes.map(|bytes| bytes - start) } else { Some(step) };
            let [to, from] =
                [dest, source].map(|(node, offsets)| (node, constraints.extent(offsets.plus(start), length)));
            let between = if is_whole { Node::OUTSIDE } else { constraints.add_node() };
            constraints.load(between, from);
            constraints.store(to, between);
        }
    }
}
