//! Neighbouring stores of one repeated byte become a memset.
//!
//! ```llvm
//! ; before                  ; after
//! store i64 0, ptr %p       call void @llvm.memset(ptr %p, i8 0, i64 32)
//! store i64 0, ptr %p.8
//! store i64 0, ptr %p.16
//! store i64 0, ptr %p.24
//! ```
//!
//! Only a run of such stores with no other access among them is looked at, so they can be done in any order.

use memopt_ir::{Align, Block, Inst, Intrinsic, MdKind, MemSource, Type, Value, bytes};
use memopt_memssa::{Address, Editor, View};

use super::MEMSETS;
use crate::Report;
use crate::utils::transfers::arg_align;

/// A store or memset of one repeated byte.
#[derive(Clone, Copy)]
struct Fill {
    inst: Inst,
    byte: Value,
    pointer: Value,
    align: Align,
    address: Address,
    bytes: i64,
}

impl Fill {
    fn of(view: &View, inst: Inst) -> Option<Self> {
        let (ctx, func) = (view.ctx, view.func);
        let (byte, pointer, align) = match func.as_store(inst) {
            Some(store) if store.access.is_simple() && func.metadata(ctx, inst, MdKind::NONTEMPORAL).is_none() => {
                (bytes::repeated_byte(ctx, func, store.value)?, store.pointer, store.access.align)
            }
            _ => {
                let memset = func
                    .as_mem_intrinsic(ctx, inst)
                    .filter(|memset| memset.intrinsic == Intrinsic::Memset && !memset.volatile)?;
                let MemSource::Byte(byte) = memset.source else { return None };
                (byte, memset.dest, arg_align(ctx, func, inst, 0))
            }
        };
        let location = view.written_location(inst)?;
        let is_near = location.address.offset.abs_diff(0) < 1 << 30;
        is_near.then_some(Self {
            inst,
            byte,
            pointer,
            align,
            address: location.address,
            bytes: location.size.bytes()? as i64,
        })
    }

    fn end(&self) -> i64 {
        self.address.offset + self.bytes
    }
}

pub(super) fn form_in(editor: &mut Editor, report: &mut Report, block: Block) {
    let mut run: smallvec::SmallVec<[Fill; 8]> = smallvec::SmallVec::new();
    let mut next = editor.view().ssa().first_access(block);
    while let Some(first) = next {
        let view = editor.view();
        run.clear();
        while let Some(fill) = next.and_then(|access| Fill::of(&view, access))
            && run
                .first()
                .is_none_or(|head| head.byte == fill.byte && fill.address.distance_from(&head.address).is_some())
        {
            run.push(fill);
            next = view.ssa().next_access(fill.inst);
        }
        let Some(last) = run.last().map(|fill| fill.inst) else {
            next = view.ssa().next_access(first);
            continue;
        };

        let position = view.func.after(last);
        run.sort_by_key(|fill| fill.address.offset);
        let mut end = run[0].end();
        let is_contiguous = |_: &Fill, fill: &Fill| {
            let touches = fill.address.offset <= end;
            end = end.max(fill.end());
            touches
        };
        for stretch in run.chunk_by(is_contiguous) {
            let head = stretch[0];
            let length = stretch.iter().map(Fill::end).max().expect("a chunk is not empty") - head.address.offset;
            if is_worthwhile(&editor.view(), stretch, length) {
                report.passed(&MEMSETS, head.inst);
                let length = editor.ctx().int(Type::I64, length.into()).into();
                editor.insert(position, editor.func().location(head.inst), |cursor| {
                    cursor.memset((head.pointer, head.align), head.byte, length)
                });
                stretch.iter().for_each(|fill| editor.erase(fill.inst));
            }
        }
    }
}

/// Whether code generation will need fewer stores for one memset of `length` bytes.
fn is_worthwhile(view: &View, stretch: &[Fill], length: i64) -> bool {
    let stored_type = |fill: &Fill| view.func.as_store(fill.inst).map(|store| view.func.type_of(view.ctx, store.value));
    let word = i64::from(view.ctx.data_layout().largest_legal_integer_bits() / 8).max(1);
    let pays = match stretch {
        [only] => stored_type(only).is_some_and(|ty| view.ctx.is_aggregate(ty)) && length > 0,
        _ if stretch.len() >= 4 || length >= 16 || stretch.iter().any(|fill| stored_type(fill).is_none()) => true,
        // Code generation merges a pair of stores by itself.
        _ => stretch.len() > 2 && stretch.len() as i64 > length / word + length % word,
    };
    pays && view.effects().allows_builtin(b"memset")
}
