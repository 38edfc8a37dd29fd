//! The locations that an instruction names, and how a location changes along an edge.

use memopt_ir::{AttrKind, Block, Call, Inst, Intrinsic, MemIntrinsic, MemSource, MemoryKind, ModRef, Op, Type, Value};

use crate::{Location, Size, View};

impl View<'_> {
    #[inline]
    fn touched_by(&self, inst: Inst, pointer: Value, size: Size) -> Location {
        let address = self.address(pointer);
        let block = address.constant_offset().is_none().then(|| self.func.block_of(inst)).into();
        Location { tags: self.func.attachments(inst), block, ..Location::new(address, size) }
    }

    /// The size of an access of type `ty`.
    #[inline]
    pub fn size_of(&self, ty: Type) -> Size {
        Size::of(self.ctx.store_bytes(ty))
    }

    /// The bytes that a load, store, `atomicrmw` or `cmpxchg` touches.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Location> {
        let func = self.func;
        let (pointer, ty) = match func.op(inst) {
            Op::Load(_) => (func.operand(inst, 0), func.inst_type(inst)),
            Op::Store(_) => (func.operand(inst, 1), func.type_of(self.ctx, func.operand(inst, 0))),
            Op::AtomicRmw(..) | Op::CmpXchg { .. } => {
                (func.operand(inst, 0), func.type_of(self.ctx, func.operand(inst, 1)))
            }
            _ => return None,
        };
        Some(self.touched_by(inst, pointer, self.size_of(ty)))
    }

    /// The bytes that a memset, memcpy or memmove writes.
    #[inline]
    pub fn dest_location(&self, transfer: MemIntrinsic) -> Location {
        self.touched_by(transfer.inst, transfer.dest, Size::of(self.ctx.as_u64(transfer.length)))
    }

    /// The bytes that a memcpy or memmove reads.
    #[inline]
    pub fn source_location(&self, transfer: MemIntrinsic) -> Option<Location> {
        let MemSource::Pointer(source) = transfer.source else { return None };
        Some(self.touched_by(transfer.inst, source, Size::of(self.ctx.as_u64(transfer.length))))
    }

    /// The bytes that a store, memset, memcpy or memmove writes.
    #[inline]
    pub fn written_location(&self, inst: Inst) -> Option<Location> {
        match self.func.op(inst) {
            Op::Store(_) => self.location(inst),
            _ => self.func.as_mem_intrinsic(self.ctx, inst).map(|transfer| self.dest_location(transfer)),
        }
    }

    /// The bytes that a call may touch through one pointer argument.
    pub fn arg_location(&self, call: &Call, position: usize) -> Location {
        let size = match call.intrinsic {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => Size::After,
            Some(_) if let Some(transfer) = self.func.as_mem_intrinsic(self.ctx, call.inst) => {
                Size::of(self.ctx.as_u64(transfer.length))
            }
            _ => match call.arg_attrs(position).iter().find_map(|set| set.ty(AttrKind::ByVal)) {
                Some(ty) => Size::of(self.ctx.alloc_bytes(ty)),
                None => Size::Anywhere,
            },
        };
        self.touched_by(call.inst, call.args[position], size)
    }

    /// Calls `visit` for each location that an access names, with what it may do there. Returns what it may also do to
    /// memory that it does not name and that this function can reach.
    pub fn for_each_location(&self, inst: Inst, mut visit: impl FnMut(Location, ModRef)) -> ModRef {
        let memory = self.ssa().behavior(inst).memory;
        let mut elsewhere = memory.on(MemoryKind::Other) | memory.on(MemoryKind::Errno);
        let on_arguments = memory.on(MemoryKind::Argument);
        if let Some(location) = self.location(inst) {
            visit(location, on_arguments);
        } else if let Some(transfer) = self.func.as_mem_intrinsic(self.ctx, inst).filter(|transfer| !transfer.volatile)
        {
            visit(self.dest_location(transfer), ModRef::MOD);
            self.source_location(transfer).into_iter().for_each(|source| visit(source, ModRef::REF));
        } else if let Some(call) = self.func.as_call(self.ctx, inst) {
            for (position, &arg) in call.args.iter().enumerate() {
                let ty = self.func.type_of(self.ctx, arg);
                if self.ctx.is_pointer(ty) {
                    let effects = self.effects().arg_effects(&call, position, on_arguments);
                    if effects != ModRef::NONE {
                        visit(self.arg_location(&call, position), effects);
                    }
                } else if self.ctx.is_pointer(self.ctx.scalar_type(ty)) {
                    elsewhere |= on_arguments;
                }
            }
        } else if on_arguments != ModRef::NONE {
            // `va_arg` steps its list, and a `catchpad` has the exception copied to its object.
            let is_pointer = |operand: &&Value| self.ctx.is_pointer(self.func.type_of(self.ctx, **operand));
            for &pointer in
                self.func.operands(inst).iter().filter(|operand| operand.as_block().is_none()).filter(is_pointer)
            {
                visit(self.touched_by(inst, pointer, Size::Anywhere), on_arguments);
            }
        }
        elsewhere
    }

    /// `location`, as it stands once a walk has followed the edge from `from` to `to` in either direction.
    ///
    /// One SSA name is many run-time values: beyond a back edge, `%p` is the previous iteration's `%p`.
    #[inline]
    pub fn across_edge(&self, mut location: Location, from: Block, to: Block) -> Location {
        let cycle = self.position(to)..=self.position(from);
        if !cycle.is_empty() {
            let is_redefined =
                |inst| !self.func.is_live(inst) || self.position(self.func.block_of(inst)) >= *cycle.start();
            location.has_stale_values |= self.depends_on(location.address, is_redefined);
            location.has_stale_scopes |= self.ssa().declares_scope_within(cycle);
        }
        location
    }

    /// `location`, which holds at the start of `to`, in terms of the values at the end of its predecessor `from`: each
    /// phi of `to` is replaced by its incoming value.
    pub fn translate(&self, location: Location, from: Block, to: Block) -> Location {
        /// Finding a phi's incoming value is linear, so larger ones would make walks quadratic.
        const MAX_PREDECESSORS: usize = 64;
        let func = self.func;
        let is_phi_here = |inst| matches!(func.op(inst), Op::Phi) && func.is_live(inst) && func.block_of(inst) == to;
        let mut crossed = self.across_edge(location, from, to);
        if !location.is_current()
            || !self.depends_on(location.address, is_phi_here)
            || self.flow.cfg.predecessors(to).len() > MAX_PREDECESSORS
        {
            return crossed;
        }
        // On a back edge, an index that is not translated belongs to the next iteration, and could be confused with
        // one that the translation brings in.
        let is_later = |inst| !is_phi_here(inst) && self.position(func.block_of(inst)) >= self.position(to);
        if crossed.has_stale_values && self.depends_on(location.address, is_later) {
            return crossed;
        }
        let incoming = |value: Value| match value.as_inst().filter(|&inst| is_phi_here(inst)) {
            Some(phi) => func.incoming_from(phi, from).expect("a phi has a value for each predecessor"),
            None => value,
        };
        if let Some(address) = self.substitute(location.address, incoming) {
            crossed.block = None.into();
            (crossed.address, crossed.has_stale_values) = (address, false);
        }
        crossed
    }
}
