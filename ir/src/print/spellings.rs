//! The text of each value of one function, which is worked out once and then copied to each use.

use cranelift_entity::EntityRef;

use super::locals::{Locals, NO_NUMBER};
use super::writer::Writer;
use crate::{Function, Type, Value, ValueKind};

/// The name or number of a local value, without its sigil.
#[inline]
pub(super) fn spell(w: &mut Writer, func: &Function, locals: &Locals, value: Value) {
    match (func.name(value), locals.get(value)) {
        ([], NO_NUMBER) => w.text("<badref>"),
        ([], number) => w.number(number),
        (name, NO_NUMBER) => w.name(name),
        (name, suffix) => w.name(&[name, suffix.to_string().as_bytes()].concat()),
    };
}

/// Where in [`Spellings::text`] a value's type starts, where its `%` is, and where its name ends.
#[derive(Clone, Copy, Default)]
struct Span {
    ty: u32,
    sigil: u32,
    end: u32,
}

/// `ptr %p` for each argument, placed block and instruction. It may also be left empty.
#[derive(Default)]
pub(super) struct Spellings {
    text: Vec<u8>,
    args: Vec<Span>,
    blocks: Vec<Span>,
    insts: Vec<Span>,
}

impl Spellings {
    /// Forgets the previous function, and spells the values of `func`.
    pub fn fill(&mut self, w: &mut Writer, func: &Function, locals: &Locals) {
        let counts = [func.args().len(), func.block_capacity(), func.inst_capacity()];
        for (spans, count) in [&mut self.args, &mut self.blocks, &mut self.insts].into_iter().zip(counts) {
            spans.clear();
            spans.resize(count, Span::default());
        }
        self.text.clear();
        std::mem::swap(&mut w.out, &mut self.text);
        let ctx = w.ctx;
        let mut add = |value: Value, ty: Type| {
            let (start, sigil) = (w.out.len(), w.ty(ty).text(" %").out.len() - 1);
            spell(w, func, locals, value);
            u32::try_from(w.out.len()).map_or(Span::default(), |end| Span {
                ty: start as u32,
                sigil: sigil as u32,
                end,
            })
        };
        for arg in func.args() {
            self.args[arg.index()] = add(arg.into(), func.type_of(ctx, arg.into()));
        }
        for block in func.blocks() {
            self.blocks[block.index()] = add(block.into(), Type::LABEL);
            for inst in func.insts(block).filter(|&inst| func.inst_type(inst) != Type::VOID) {
                self.insts[inst.index()] = add(inst.into(), func.inst_type(inst));
            }
        }
        std::mem::swap(&mut w.out, &mut self.text);
    }

    #[inline(always)]
    fn span(&self, value: Value) -> Option<Span> {
        let span = match value.kind() {
            ValueKind::Inst(inst) => self.insts.get(inst.index()),
            ValueKind::Arg(arg) => self.args.get(arg.index()),
            ValueKind::Block(block) => self.blocks.get(block.index()),
            ValueKind::Const(_) => None,
        };
        span.copied().filter(|span| span.end != 0)
    }

    /// Prints `%p`, if `value` has been spelled.
    #[inline(always)]
    pub fn value(&self, w: &mut Writer, value: Value) -> Option<()> {
        self.span(value).map(|span| _ = w.start_of(&self.text[span.sigil as usize..], (span.end - span.sigil) as usize))
    }

    /// Prints `ptr %p`, if `value` has been spelled.
    #[inline(always)]
    pub fn typed(&self, w: &mut Writer, value: Value) -> Option<()> {
        self.span(value).map(|span| _ = w.start_of(&self.text[span.ty as usize..], (span.end - span.ty) as usize))
    }
}
