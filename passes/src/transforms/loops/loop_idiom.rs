//! `loop-idiom`: a loop that only fills or copies an array becomes a memset or a memcpy.
//!
//! ```llvm
//! ; before                                              ; after
//! loop: %i = phi i64 [ 0, %entry ], [ %next, %loop ]    call void @llvm.memset(ptr %a, i8 0, i64 4 * %n, i1 false)
//!       %p = getelementptr inbounds i32, ptr %a, i64 %i
//!       store i32 0, ptr %p
//! ```
//!
//! The store, and the load that feeds it, are the loop's only accesses and only effects. So they pass nothing but their
//! own other iterations, and a copy needs only that the two arrays are apart. `loop-deletion` removes what is left.

use memopt_ir::{Align, BinOp, Cursor, Flags, Inst, Intrinsic, Op, Store, Type, Value};
use memopt_memssa::{Alias, Effects, Location, Size};

use crate::analysis::counted_loop::{ExitTest, SimpleLoop, resize};
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::loop_form::simplify_loops;
use crate::{Missed, PassInfo, Unit};

statistics!("loop-idiom" {
    FILLS "loops turned into a memset",
    COPIES "loops turned into a memcpy",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("loop-idiom", "Turns loops that fill or copy into memset and memcpy", Action::Function(run))
};

/// An address that moves up by one element in each iteration, from `base + index * size`.
#[derive(Clone, Copy)]
struct Stream {
    base: Value,
    index: Option<Value>,
    align: Align,
}

#[derive(Clone, Copy)]
enum Source {
    Byte(Value),
    Array(Stream),
}

struct Idiom {
    test: ExitTest,
    store: Store,
    size: u64,
    dest: Stream,
    source: Source,
}

fn run(unit: &mut Unit) {
    simplify_loops(unit);
    let (ctx, flow) = (unit.ctx, unit.flow());
    let mut idioms = Vec::new();
    for it in SimpleLoop::all(unit.func(), &flow, 1) {
        let Some(idiom) = find_idiom(unit.effects(), &it) else { continue };
        if let Source::Array(source) = idiom.source {
            let (editor, report) = unit.edit();
            let view = editor.view();
            let [to, from] = [idiom.dest, source].map(|it| Location::new(view.address(it.base), Size::Anywhere));
            if view.alias(&to, &from) != Alias::No {
                report.missed(idiom.store.inst, Missed::ReadBy(idiom.store.value.as_inst().expect("it is a load")));
                continue;
            }
        }
        idioms.push((it.preheader, idiom));
    }
    for (preheader, Idiom { test, store, size, dest, source }) in idioms {
        let (func, report) = unit.edit_freely();
        let (jump, index_type) = (func.terminator(preheader), ctx.int_type(ctx.index_bits(Type::PTR)));
        let mut cursor = Cursor { location: func.location(store.inst), ..Cursor::before(ctx, func, jump) };
        let back_edges = test.build_back_edges(&mut cursor);
        let back_edges = resize(&mut cursor, back_edges, index_type);
        let trips = cursor.binary(BinOp::Add, back_edges, ctx.uint(index_type, 1).into());
        let length = cursor.binary(BinOp::Mul, trips, ctx.uint(index_type, size.into()).into());
        let start = |cursor: &mut Cursor, it: Stream| {
            let element = ctx.array_type(Type::I8, size);
            (it.index.map_or(it.base, |index| cursor.gep(element, it.base, &[index], Flags::NONE)), it.align)
        };
        let to = start(&mut cursor, dest);
        match source {
            Source::Byte(byte) => _ = cursor.memset(to, byte, length),
            Source::Array(source) => {
                let from = start(&mut cursor, source);
                cursor.copy(Intrinsic::Memcpy, to, from, length);
            }
        }
        report.passed(if let Source::Byte(_) = source { &FILLS } else { &COPIES }, store.inst);
        func.erase(store.inst);
    }
}

fn find_idiom(effects: Effects, it: &SimpleLoop) -> Option<Idiom> {
    let Effects { ctx, func, .. } = effects;
    let test = it.exit_test(ctx, func).filter(|test| test.is_countable(ctx, func))?;
    let store = it.insts(func).find_map(|inst| func.as_store(inst)).filter(|store| store.access.is_simple())?;
    let load =
        store.value.as_inst().and_then(|inst| func.as_load(inst)).filter(|_| !it.is_invariant(func, store.value));
    let is_expected = |inst: Inst| {
        func.op(inst).is_arithmetic()
            || matches!(func.op(inst), Op::Phi | Op::CondBr)
            || inst == store.inst
            || load.is_some_and(|it| it.inst == inst)
    };
    let layout = ctx.fixed_layout(func.type_of(ctx, store.value)).filter(|it| it.size_bits == 8 * it.alloc_bytes)?;
    let size = layout.alloc_bytes;
    if !it.insts(func).all(is_expected) || ctx.is_aggregate(func.type_of(ctx, store.value)) {
        return None;
    }
    let dest = find_stream(effects, it, store.pointer, size, store.access.align)?;
    let (source, name) = match load {
        Some(load) if load.access.is_simple() => {
            (Source::Array(find_stream(effects, it, load.pointer, size, load.access.align)?), b"memcpy")
        }
        _ => (
            Source::Byte(
                memopt_ir::bytes::repeated_byte(ctx, func, store.value).filter(|&byte| it.is_invariant(func, byte))?,
            ),
            b"memset",
        ),
    };
    // The library's own function must not come to call itself.
    let is_allowed = effects.allows_builtin(name) && ctx.symbol(ctx.global(func.global()).name) != name;
    is_allowed.then_some(Idiom { test, store, size, dest, source })
}

fn find_stream(effects: Effects, it: &SimpleLoop, pointer: Value, size: u64, align: Align) -> Option<Stream> {
    let Effects { ctx, func, .. } = effects;
    let (inst, op) = func.def(pointer).filter(|_| func.type_of(ctx, pointer) == Type::PTR)?;
    if let Some(counter) = it.counter(ctx, func, inst) {
        return (u64::try_from(counter.step) == Ok(size)).then_some(Stream { base: counter.start, index: None, align });
    }
    let (Op::Gep(element), &[base, index]) = (op, func.operands(inst)) else { return None };
    let counter = it.counter(ctx, func, index.as_inst()?).filter(|counter| counter.step == 1)?;
    let is_dense = ctx.alloc_bytes(element) == Some(size)
        && ctx.int_bits(func.inst_type(counter.phi)) == Some(ctx.index_bits(Type::PTR));
    (is_dense && func.flags(inst).contains(Flags::INBOUNDS) && it.is_invariant(func, base)).then_some(Stream {
        base,
        index: Some(counter.start),
        align,
    })
}
