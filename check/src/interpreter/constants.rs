//! The values of constants, and the objects of globals.

use memopt_ir::{Const, ConstKind, Function, Global, GlobalKind, Op, UnnamedAddr};

use super::Machine;
use crate::memory::bytes::Byte;
use crate::memory::{Filling, MAX_OBJECT_BYTES, ObjectId, Site};
use crate::values::{Number, Provenance, Result, Scalar, Val, key, unsupported};

impl Machine<'_> {
    #[inline]
    pub(super) fn constant(&mut self, constant: Const) -> Result<Val> {
        if let ConstKind::Int(bits) = self.ctx.constant(constant).kind {
            return Ok(Scalar::new(bits).into());
        } else if let Some(known) = self.constants.get(&constant) {
            return Ok(known.clone());
        }
        let value = self.evaluate(constant)?;
        self.constants.insert(constant, value.clone());
        Ok(value)
    }

    fn evaluate(&mut self, constant: Const) -> Result<Val> {
        let (ctx, data) = (self.ctx, self.ctx.constant(constant));
        let of_words = |words: &[u64]| {
            Scalar::new(words.iter().rev().fold(Number::ZERO, |high, &word| &high.shl(64) | &word.into()))
        };
        Ok(match &data.kind {
            ConstKind::WideInt(words) => of_words(words).into(),
            ConstKind::Float(words) => of_words(words).into(),
            ConstKind::Zero => self.build(data.ty, 0, &mut |_, _, _| Ok(Scalar::ZERO))?,
            ConstKind::Undef => self.build(data.ty, 0, &mut |_, sort, _| Ok(Scalar::undef(sort.width())))?,
            ConstKind::Poison => self.build(data.ty, 0, &mut |_, _, _| Ok(Scalar::POISON))?,
            ConstKind::Aggregate(members) => {
                Val::List(members.iter().map(|&member| self.constant(member)).collect::<Result<_>>()?)
            }
            ConstKind::Bytes(bytes) => bytes.iter().map(|&byte| Scalar::new(byte)).collect(),
            &ConstKind::Splat(lane) => {
                let lane = self.constant(lane)?.scalar().clone();
                self.build(data.ty, 0, &mut |_, _, _| Ok(lane.clone()))?
            }
            &(ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global) | ConstKind::NoCfi(global)) => {
                self.sort(data.ty)?;
                match ctx.global(global).kind {
                    GlobalKind::Alias(target) => self.constant(target)?,
                    GlobalKind::IFunc(_) => return unsupported("an ifunc"),
                    _ => {
                        let id = self.global_object(global)?;
                        self.memory.start_of(id).into()
                    }
                }
            }
            ConstKind::Expr(expr) => {
                let operand = |&operand: &Const| Ok((self.constant(operand)?, ctx.constant(operand).ty));
                let operands: Vec<_> = expr.operands.iter().map(operand).collect::<Result<_>>()?;
                self.compute(expr.op, expr.flags, data.ty, &operands)?
            }
            &ConstKind::BlockAddress(function, label) => {
                // Only a jump gives such an address a meaning, so an optimizer may replace one that none can use.
                let jumps = |func: &Function| func.all_insts().any(|it| matches!(func.op(it), Op::IndirectBr));
                if self.outside.is_some() && !self.program.body(function).is_some_and(jumps) {
                    return unsupported("the address of a block in a function without `indirectbr`");
                }
                Scalar::pointer(self.block_address(function, label), Provenance::NONE).into()
            }
            ConstKind::Metadata(_) => Val::NOTHING,
            _ => return unsupported("this kind of constant"),
        })
    }

    pub(super) fn block_address(&self, function: Global, label: memopt_ir::Symbol) -> u64 {
        0x0100_0000 + key((self.program.name(function), self.ctx.symbol(label))) % 0x0100_0000
    }

    pub(crate) fn global_object(&mut self, global: Global) -> Result<ObjectId> {
        /// A variable that another module defines may be larger than it is declared here.
        const MIN_FOREIGN_BYTES: u64 = 1024;
        if let Some(&id) = self.globals.get(&global) {
            return Ok(id);
        }
        let (ctx, data) = (self.ctx, self.ctx.global(global));
        let variable = data.variable();
        let mut size = variable.map_or(1, |_| ctx.alloc_bytes(data.value_type).unwrap_or(0));
        if variable.is_some() && (data.is_declaration() || data.is_interposable()) {
            size = size.max(MIN_FOREIGN_BYTES);
        }
        if size > MAX_OBJECT_BYTES {
            return unsupported("a global this large");
        }
        // An optimizer may raise the alignment of a definition.
        let align = data.align.map_or(1, |align| align.bytes()).max(64);
        let is_constant = variable.is_none_or(|variable| variable.is_constant);
        let is_own = data.linkage.is_local() && self.setting.is_closed;
        let is_anonymous = is_own && variable.is_some()
            || self.program.name(global).is_empty()
            || is_constant && variable.is_some() && data.unnamed_addr != UnnamedAddr::None && data.linkage.is_local();
        let id = match self.outside {
            Some(outside) if !is_anonymous => {
                let shared = outside.global(self.program.name(global), size, align)?;
                self.shared_object(shared, Site::Global(global))
            }
            _ => self.memory.allocate(Site::Global(global), size, align, Filling::Zero)?,
        };
        let object = &mut self.memory.objects[id];
        // Other code may have changed a variable before the function is called, unless that is `main`.
        let is_start = self.outside.is_none() || is_anonymous || self.setting.is_main;
        if is_start || is_constant && !data.is_interposable() {
            object.initializer = variable.and_then(|variable| variable.initializer);
        }
        (object.site, object.is_constant) = (Site::Global(global), is_constant);
        self.globals.insert(global, id);
        Ok(id)
    }

    /// Gives a global its first contents, if it still lacks them. Doing so sooner would create all that it points to.
    #[inline]
    pub(crate) fn initialize(&mut self, id: ObjectId) -> Result<()> {
        let Some(initializer) = self.memory.objects[id].initializer else { return Ok(()) };
        self.memory.objects[id].initializer = None;
        self.memory.objects[id].refill(Filling::Zero);
        let ctx = self.ctx;
        let mut pending = vec![(initializer, self.memory.objects[id].base)];
        while let Some((constant, address)) = pending.pop() {
            let data = ctx.constant(constant);
            match &data.kind {
                ConstKind::Zero => {}
                ConstKind::Bytes(bytes) => {
                    (address..).zip(bytes).for_each(|(at, &byte)| self.memory.objects[id].set(at, Byte::of(byte)))
                }
                ConstKind::Undef => {
                    (address..address + self.size_of(data.ty)?)
                        .for_each(|at| self.memory.objects[id].set(at, Byte::UNDEF));
                }
                ConstKind::Aggregate(members) if ctx.is_aggregate(data.ty) => {
                    let offset =
                        |index| ctx.member_offset(data.ty, index).expect("a member of a constant has an offset");
                    pending.extend(members.iter().zip(0..).map(|(&member, index)| (member, address + offset(index))));
                }
                _ => {
                    let (value, mut bytes) =
                        (self.constant(constant)?, vec![Byte::UNDEF; self.size_of(data.ty)? as usize]);
                    self.encode(&value, data.ty, &mut bytes)?;
                    (address..).zip(bytes).for_each(|(at, byte)| self.memory.objects[id].set(at, byte));
                }
            }
        }
        Ok(())
    }
}
