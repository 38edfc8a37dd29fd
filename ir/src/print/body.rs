//! A function's body: blocks, instructions and debug records.

use cranelift_entity::EntityRef;

use super::locals::Locals;
use super::spellings::{Spellings, spell};
use super::writer::Writer;
use super::{Annotate, Place};
use crate::print::keywords::{FAST_MATH_FLAGS, GEP_FLAGS, INTEGER_FLAGS};
use crate::{
    Access, AllocaKind, Arg, Block, CallSig, DebugLocation, DebugRecord, Flags, Function, Inst, Md, Op, Ordering,
    SyncScope, TailKind, Type, TypeKind, Value,
};

/// The column where a block's `; preds` comment starts.
const COMMENT_COLUMN: usize = 50;
/// How the second line of an `invoke` or a `landingpad` starts.
const CONTINUATION: &str = "\n          ";

pub(super) struct BodyWriter<'w, 'a> {
    pub w: &'w mut Writer<'a>,
    pub func: &'w Function,
    pub locals: &'w Locals,
    pub spellings: &'w Spellings,
}

impl BodyWriter<'_, '_> {
    pub fn function(&mut self, mut annotate: Option<Annotate>) {
        let (func, locals) = (self.func, self.locals);
        self.w
            .function_header(func.global(), |w, position| spell(w.text(" %"), func, locals, Arg::new(position).into()));
        self.text(" {");
        let mut note = |w: &mut Writer, place| annotate.as_mut().map(|annotate| annotate(place, &mut w.out));
        for block in func.blocks() {
            self.block_label(block);
            note(self.w, Place::BlockStart(block));
            for inst in func.insts(block) {
                if func.has_records() {
                    func.records(inst).for_each(|record| self.record(record));
                }
                note(self.w, Place::Before(inst));
                self.inst(inst).text("\n");
            }
        }
        self.text("}\n");
    }

    fn block_label(&mut self, block: Block) {
        let func = self.func;
        let start = self.text("\n").w.out.len();
        if block == func.entry() && func.name(block).is_empty() {
            return;
        }
        spell(self.w, func, self.locals, block.into());
        self.text(":");
        if block != func.entry() {
            self.w.out.resize((start + COMMENT_COLUMN).max(self.w.out.len() + 1), b' ');
            self.text(if func.is_used(block) { "; preds = " } else { "; No predecessors!" });
            for (position, predecessor) in func.predecessors(block).enumerate() {
                self.w.text_if(position > 0, ", ");
                self.value(predecessor.into());
            }
        }
        self.text("\n");
    }

    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Self {
        self.w.text(text);
        self
    }

    #[inline(always)]
    fn ty(&mut self, ty: Type) -> &mut Self {
        self.w.ty(ty);
        self
    }

    #[inline]
    pub fn value(&mut self, value: Value) -> &mut Self {
        self.spellings.value(self.w, value).unwrap_or_else(|| self.unspelled(value));
        self
    }

    #[inline]
    pub fn typed(&mut self, value: Value) -> &mut Self {
        if self.spellings.typed(self.w, value).is_none() {
            self.ty(self.func.type_of(self.w.ctx, value)).text(" ").unspelled(value);
        }
        self
    }

    #[inline(never)]
    fn unspelled(&mut self, value: Value) {
        match value.as_const() {
            Some(constant) => _ = self.w.constant(constant),
            None => spell(self.w.text("%"), self.func, self.locals, value),
        }
    }

    #[inline]
    fn typed_list(&mut self, values: &[Value]) -> &mut Self {
        for (position, &value) in values.iter().enumerate() {
            self.w.text_if(position > 0, ", ");
            self.typed(value);
        }
        self
    }

    /// An instruction, without the end of its line.
    pub fn inst(&mut self, inst: Inst) -> &mut Self {
        self.bare_inst(inst);
        self.w.maybe(self.func.location(inst), |w, location| w.text(", !dbg ").md(location));
        self.w.attachments(self.func.attachments(inst), ", ");
        self
    }

    /// An instruction up to its attachments.
    #[inline]
    #[doc(hidden)]
    pub fn bare_inst(&mut self, inst: Inst) -> &mut Self {
        let func = self.func;
        let (op, ty, flags) = (func.op(inst), func.inst_type(inst), func.flags(inst));
        self.text("  ");
        if ty != Type::VOID {
            self.value(inst.into()).text(" = ");
        }
        if let Op::Call(sig) = op {
            self.w.maybe(self.w.ctx.call_sig(sig).tail, |w, tail| w.text(tail.keyword()).text(" "));
        }
        self.text(op.keyword());
        match op {
            _ if flags == Flags::NONE => {}
            Op::Gep(_) => _ = self.w.flags(flags, &GEP_FLAGS),
            _ => _ = self.w.flags(flags, &FAST_MATH_FLAGS).flags(flags, &INTEGER_FLAGS),
        }
        self.operands(op, ty, func.operands(inst))
    }

    /// What follows the keyword and the flags.
    #[inline]
    fn operands(&mut self, op: Op, ty: Type, operands: &[Value]) -> &mut Self {
        match (op, operands) {
            (Op::Load(access), _) => self.access_keywords(access).ty(ty).text(", ").typed_list(operands).access(access),
            (Op::Store(access), _) => self.access_keywords(access).typed_list(operands).access(access),
            (Op::Gep(source), _) => self.text(" ").ty(source).text(", ").typed_list(operands),
            (Op::Binary(_), &[left, right]) => self.text(" ").typed(left).text(", ").value(right),
            (Op::ICmp(pred), &[left, right]) => {
                self.text(" ").text(pred.keyword()).text(" ").typed(left).text(", ").value(right)
            }
            (Op::FCmp(pred), &[left, right]) => {
                self.text(" ").text(pred.keyword()).text(" ").typed(left).text(", ").value(right)
            }
            (Op::Cast(_), _) => self.text(" ").typed_list(operands).text(" to ").ty(ty),
            (Op::Call(sig), _) => self.call(sig, operands),
            (Op::Br | Op::CondBr, _) => self.text(" ").typed_list(operands),
            (Op::Phi, _) => {
                self.text(" ").ty(ty).text(" ");
                for (position, pair) in operands.chunks_exact(2).enumerate() {
                    self.w.text_if(position > 0, ", ");
                    self.text("[ ").value(pair[0]).text(", ").value(pair[1]).text(" ]");
                }
                self
            }
            _ => self.rarer_operands(op, ty, operands),
        }
    }

    fn rarer_operands(&mut self, op: Op, ty: Type, operands: &[Value]) -> &mut Self {
        let ctx = self.w.ctx;
        match (op, operands) {
            (Op::Ret, []) => self.text(" void"),
            (Op::Unreachable, _) => self,
            (Op::Alloca { ty: allocated, align, kind }, &[count]) => {
                self.w
                    .text_if(kind == AllocaKind::InAlloca, " inalloca")
                    .text_if(kind == AllocaKind::SwiftError, " swifterror");
                self.text(" ").ty(allocated);
                if ctx.as_u64(count) != Some(1) || self.func.type_of(ctx, count) != Type::I32 {
                    self.text(", ").typed(count);
                }
                let address_space = ctx.address_space(ty).filter(|&space| space != 0);
                self.w
                    .text(", align ")
                    .number(align.bytes())
                    .maybe(address_space, |w, space| w.text(", ").address_space(space));
                self
            }
            (Op::Switch, [_, _, cases @ ..]) => {
                self.text(" ").typed_list(&operands[..2]).text(" [");
                cases.chunks(2).for_each(|case| _ = self.text("\n    ").typed_list(case));
                self.text("\n  ]")
            }
            (Op::IndirectBr, [address, targets @ ..]) => {
                self.text(" ").typed(*address).text(", [").typed_list(targets).text("]")
            }
            (Op::Invoke(sig), [call @ .., normal, unwind]) => {
                self.call(sig, call).text(CONTINUATION).text("to ").typed(*normal).text(" unwind ").typed(*unwind)
            }
            (Op::CallBr(sig), _) => {
                let (call, targets) =
                    operands.split_at(operands.iter().take_while(|value| value.as_block().is_none()).count());
                let (fallthrough, indirect) = targets.split_at(targets.len().min(1));
                self.call(sig, call)
                    .text(CONTINUATION)
                    .text("to ")
                    .typed_list(fallthrough)
                    .text(" [")
                    .typed_list(indirect)
                    .text("]")
            }
            (Op::ShuffleVector, [vectors @ .., mask]) if let Some(mask) = mask.as_const() => {
                self.text(" ").typed_list(vectors).text(", ").w.shuffle_mask(mask);
                self
            }
            (Op::ExtractValue(path) | Op::InsertValue(path), _) => {
                self.text(" ")
                    .typed_list(operands)
                    .w
                    .join(ctx.indices(path), "", |w, &index| w.text(", ").number(index));
                self
            }
            (Op::VaArg, _) => self.text(" ").typed_list(operands).text(", ").ty(ty),
            (Op::Fence(ordering, scope), _) => self.ordering(scope, ordering),
            (Op::CmpXchg { access, failure, weak }, _) => {
                self.w.text_if(weak, " weak").text_if(access.volatile, " volatile");
                self.text(" ").typed_list(operands).ordering(access.scope, access.ordering);
                self.text(" ").text(failure.keyword()).access(Access::plain(access.align))
            }
            (Op::AtomicRmw(operation, access), _) => {
                self.w.text_if(access.volatile, " volatile");
                self.text(" ").text(operation.keyword()).text(" ").typed_list(operands).access(access)
            }
            (Op::LandingPad { cleanup }, _) => {
                self.text(" ").ty(ty).w.text_if(cleanup, CONTINUATION).text_if(cleanup, "cleanup");
                for &clause in operands {
                    let is_filter = matches!(ctx.type_kind(self.func.type_of(ctx, clause)), TypeKind::Array { .. });
                    self.text(CONTINUATION).text(if is_filter { "filter " } else { "catch " }).typed(clause);
                }
                self
            }
            (Op::CatchSwitch { unwinds_to_caller }, [parent, targets @ ..]) => {
                let (handlers, unwind) =
                    targets.split_at(targets.len().saturating_sub(usize::from(!unwinds_to_caller)));
                self.text(" within ").value(*parent).text(" [").typed_list(handlers).text("]").unwind(unwind)
            }
            (Op::CatchPad | Op::CleanupPad, [parent, arguments @ ..]) => {
                self.text(" within ").value(*parent).text(" [").typed_list(arguments).text("]")
            }
            (Op::CatchRet, &[pad, target]) => self.text(" from ").value(pad).text(" to ").typed(target),
            (Op::CleanupRet, [pad, unwind @ ..]) => self.text(" from ").value(*pad).unwind(unwind),
            _ => self.text(" ").typed_list(operands),
        }
    }

    fn unwind(&mut self, target: &[Value]) -> &mut Self {
        self.w.text(" unwind ").text_if(target.is_empty(), "to caller");
        self.typed_list(target)
    }

    #[inline]
    fn access_keywords(&mut self, access: Access) -> &mut Self {
        self.w.text_if(access.ordering != Ordering::NotAtomic, " atomic").text_if(access.volatile, " volatile");
        self.text(" ")
    }

    /// The ordering and the alignment.
    #[inline]
    fn access(&mut self, access: Access) -> &mut Self {
        if access.ordering != Ordering::NotAtomic {
            self.ordering(access.scope, access.ordering);
        }
        self.w.text(", align ").number(access.align.bytes());
        self
    }

    fn ordering(&mut self, scope: SyncScope, ordering: Ordering) -> &mut Self {
        if scope != SyncScope::SYSTEM {
            let name = self.w.ctx.sync_scope_name(scope);
            self.w.text(" syncscope(").quoted(name).text(")");
        }
        self.text(" ").text(ordering.keyword())
    }

    /// `operands` are the callee, the arguments and the bundles' operands.
    fn call(&mut self, sig: CallSig, operands: &[Value]) -> &mut Self {
        let ctx = self.w.ctx;
        let (sig, callee) = (ctx.call_sig(sig), operands[0]);
        let (attrs, signature) =
            (ctx.attr_list(sig.attrs), ctx.function_type(sig.signature).expect("a call has a function type"));
        let (args, mut bundled) = operands[1..].split_at((sig.arg_count as usize).min(operands.len() - 1));
        self.w.calling_convention(sig.calling_convention).value_attrs(attrs.result);
        let address_space = ctx.address_space(self.func.type_of(ctx, callee)).unwrap_or(0);
        if address_space != 0 || ctx.data_layout().program_address_space() != 0 {
            self.w.text(" ").address_space(address_space);
        }
        self.text(" ")
            .ty(if signature.variadic { sig.signature } else { signature.result })
            .text(" ")
            .value(callee)
            .text("(");
        for (position, &arg) in args.iter().enumerate() {
            self.w.text_if(position > 0, ", ").ty(self.func.type_of(ctx, arg)).value_attrs(attrs.param(position));
            self.text(" ").value(arg);
        }
        if sig.tail == Some(TailKind::MustTail) {
            let caller = ctx.function_type(ctx.global(self.func.global()).value_type);
            self.w.ellipsis(caller.is_some_and(|caller| caller.variadic), args.len());
        }
        self.w.text(")").attr_group_number(attrs.function);
        for (position, &(tag, count)) in sig.bundles.iter().enumerate() {
            let values;
            (values, bundled) = bundled.split_at((count as usize).min(bundled.len()));
            self.w.text(if position == 0 { " [ " } else { ", " }).string(tag);
            self.text("(").typed_list(values).text(")");
        }
        self.w.text_if(!sig.bundles.is_empty(), " ]");
        self
    }

    fn record(&mut self, record: &DebugRecord) {
        match record {
            DebugRecord::Value { location, variable, expression, at } => {
                self.text("    #dbg_value(").debug_location(location).nodes(&[*variable, *expression, *at])
            }
            DebugRecord::Declare { location, variable, expression, at } => {
                self.text("    #dbg_declare(").debug_location(location).nodes(&[*variable, *expression, *at])
            }
            DebugRecord::DeclareValue { location, variable, expression, at } => {
                self.text("    #dbg_declare_value(").debug_location(location).nodes(&[*variable, *expression, *at])
            }
            DebugRecord::Assign { location, variable, expression, id, address, address_expression, at } => {
                self.text("    #dbg_assign(").debug_location(location).nodes(&[*variable, *expression, *id]);
                self.text(", ").debug_location(address).nodes(&[*address_expression, *at])
            }
            DebugRecord::Label { label, at } => {
                self.w.text("    #dbg_label(").md(*label);
                self.nodes(&[*at])
            }
        };
        self.text(")\n");
    }

    /// Each node, after a comma.
    fn nodes(&mut self, nodes: &[Md]) -> &mut Self {
        self.w.join(nodes, "", |w, &node| w.text(", ").md(node));
        self
    }

    fn debug_location(&mut self, location: &DebugLocation) -> &mut Self {
        match location {
            DebugLocation::Value(value) => self.debug_value(*value),
            DebugLocation::List(values) => {
                self.text("!DIArgList(");
                for (position, &value) in values.iter().enumerate() {
                    self.text(if position > 0 { ", " } else { "" }).debug_value(value);
                }
                self.text(")")
            }
            DebugLocation::Node(node) => {
                self.w.md(*node);
                self
            }
        }
    }

    /// A record follows its value's replacements. If the value is gone, the variable is unavailable.
    fn debug_value(&mut self, value: Value) -> &mut Self {
        match self.func.resolve(value) {
            value if value.as_inst().is_none_or(|inst| self.func.is_live(inst)) => self.typed(value),
            erased => self.ty(self.func.type_of(self.w.ctx, erased)).text(" poison"),
        }
    }
}
