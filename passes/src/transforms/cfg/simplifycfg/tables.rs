//! A switch that only picks constants becomes a load from a table, or a line through them.
//!
//! ```llvm
//! ; before                                                   ; after
//! switch i32 %x, label %other [ i32 0, label %a ... ]        %inside = icmp ult i32 %x, 4
//! join:                                                      br i1 %inside, label %lookup, label %other
//!   %r = phi i32 [ 7, %a ], [ 3, %b ], [ 9, %c ], ...      lookup:
//!                                                            %r.0 = load i32, ptr (@table + 4 * %x)
//! ```

use memopt_ir::{
    BinOp, Block, CastOp, Const, Context, Cursor, Flags, Function, GlobalData, GlobalKind, Inst, IntPred, Linkage, Op,
    Position, Symbol, Type, UnnamedAddr, Value, Variable,
};

use super::dead_ends::is_dead_end;
use super::switches::Cases;
use crate::analysis::counted_loop::resize;
use crate::utils::edges::set_terminator;

/// Fewer cases are as quick to test one by one.
const MIN_CASES: usize = 3;
/// At least this many of each hundred entries must be cases.
const MIN_DENSITY: usize = 40;
/// Each case searches the phis, so a larger switch would take quadratic time.
const MAX_ENTRIES: usize = 1024;

pub(super) fn make_lookup(ctx: &Context, func: &mut Function, block: Block, tried: &mut u32) -> Option<()> {
    let switch = func.terminator(block);
    let forbids = |(key, value): (Symbol, Symbol)| ctx.symbol(key) == b"no-jump-tables" && ctx.symbol(value) == b"true";
    if func.op(switch) != Op::Switch || func.attrs(ctx).strings().any(forbids) {
        return None;
    }
    let cases = Cases::of(ctx, func, block).filter(|it| (MIN_CASES..=MAX_ENTRIES).contains(&it.list.len()))?;
    // The block that a target leads to, and the one from which it gets there.
    let route = |target: Block| match func.first_inst(target).filter(|&first| func.op(first) == Op::Br) {
        Some(jump) => (func.operand(jump, 0).as_block().expect("a jump has a target"), target),
        None => (target, block),
    };
    let join = route(cases.list[0].target).0;
    let numbers: Vec<i64> = cases.list.iter().map(|case| ctx.as_i64(case.value)).collect::<Option<_>>()?;
    let low = *numbers.iter().min()?;
    let length = usize::try_from(numbers.iter().max()?.checked_sub(low)?).ok().filter(|&span| span < MAX_ENTRIES)? + 1;
    if numbers.len() * 100 < length * MIN_DENSITY || cases.list.iter().any(|case| route(case.target).0 != join) {
        return None;
    }
    let is_total = is_dead_end(ctx, func, cases.default);
    let mut tables: Vec<(Inst, Vec<Const>)> = Vec::new();
    for phi in func.phis(join) {
        let entry = |target| {
            Some(route(target)).filter(|it| it.0 == join).and_then(|it| as_entry(ctx, func.incoming_from(phi, it.1)?))
        };
        let mut table = vec![entry(if is_total { cases.list[0].target } else { cases.default }); length];
        for (case, number) in cases.list.iter().zip(&numbers) {
            table[(number - low) as usize] = Some(entry(case.target)?);
        }
        tables.push((phi, table.into_iter().collect::<Option<_>>()?));
    }
    let is_unnamed = ctx.global(func.global()).name == Symbol::EMPTY || ctx.data_layout().globals_address_space() != 0;
    if tables.is_empty() || is_unnamed {
        return None;
    }
    let names: Vec<String> = tables.iter().map(|_| free_name(ctx, func, tried)).collect();
    let (ty, lookup) = (func.type_of(ctx, cases.tested), func.create_block());
    func.place_block_after(lookup, Some(block));
    let mut cursor = Cursor::before(ctx, func, switch);
    let index = cursor.binary(BinOp::Sub, cases.tested, ctx.int(ty, low.into()).into());
    let inside = if is_total {
        Const::TRUE.into()
    } else {
        cursor.icmp(IntPred::Ule, index, ctx.uint(ty, length as u128 - 1).into())
    };
    cursor.position = Position::End(lookup);
    for ((phi, table), name) in tables.into_iter().zip(names) {
        let value = read_table(&mut cursor, &table, index, &name);
        cursor.func.add_incoming(phi, value, lookup);
    }
    cursor.jump(join);
    let jump = set_terminator(ctx, func, block, Op::Br, &[cases.default.into()]);
    Cursor::after(ctx, func, jump).branch(inside, lookup, cases.default);
    func.erase(jump);
    Some(())
}

/// `value`, if it is a number, or an address that the linker can put in a table.
fn as_entry(ctx: &Context, value: Value) -> Option<Const> {
    let is_address = ctx
        .as_global(value)
        .map(|it| ctx.global(it))
        .is_some_and(|it| !it.is_thread_local() && it.dll_storage.is_none());
    let is_null = ctx.is_zero(value) && ctx.constant(value.as_const()?).ty == Type::PTR;
    value.as_const().filter(|_| ctx.as_u64(value).is_some() || is_address || is_null)
}

fn read_table(cursor: &mut Cursor, table: &[Const], index: Value, name: &str) -> Value {
    let (ctx, ty) = (cursor.ctx, cursor.ctx.constant(table[0]).ty);
    if let Some(numbers) = table.iter().map(|&entry| ctx.as_u64(entry)).collect::<Option<Vec<u64>>>() {
        let step = numbers[1].wrapping_sub(numbers[0]);
        if (0u64..)
            .zip(table)
            .all(|(place, &it)| it == ctx.uint(ty, numbers[0].wrapping_add(step.wrapping_mul(place)).into()))
        {
            let index = resize(cursor, index, ty);
            let scaled = cursor.binary(BinOp::Mul, index, ctx.uint(ty, step.into()).into());
            return cursor.binary(BinOp::Add, scaled, table[0].into());
        }
        if ty == Type::I1 && table.len() <= 64 {
            let bits = numbers.iter().rev().fold(0, |bits, &bit| bits << 1 | u128::from(bit));
            let index = resize(cursor, index, Type::I64);
            let shifted = cursor.binary(BinOp::LShr, ctx.uint(Type::I64, bits).into(), index);
            return cursor.cast(CastOp::Trunc, shifted, ty);
        }
    }
    let (array, align) = (ctx.array_type(ty, table.len() as u64), ctx.layout(ty).expect("an entry has a size").align);
    let global = ctx.global_or_insert(name.as_bytes(), |name| {
        let mut variable = Variable::default();
        (variable.initializer, variable.is_constant) = (Some(ctx.aggregate(array, table)), true);
        let mut data = GlobalData::new(name, array, GlobalKind::Variable(variable));
        (data.linkage, data.unnamed_addr, data.align, data.dso_local) =
            (Linkage::Private, UnnamedAddr::Global, Some(align), true);
        data
    });
    let index = resize(cursor, index, ctx.int_type(ctx.index_bits(Type::PTR)));
    let address = cursor.gep(ty, ctx.global_address(global).into(), &[index], Flags::INBOUNDS);
    cursor.load(ty, address, align).into()
}

/// A name for the next table of `func`. `tried` counts the names that this run of the pass has already looked at.
fn free_name(ctx: &Context, func: &Function, tried: &mut u32) -> String {
    loop {
        *tried += 1;
        let name = format!("switch.table.{}.{tried}", ctx.global_name(func.global()));
        if ctx.find_global(name.as_bytes()).is_none() {
            return name;
        }
    }
}
