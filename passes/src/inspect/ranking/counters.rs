//! Makes a program count its blocks, and reads the counts back.
//!
//! The module gains an array of 64-bit counters, and a destructor that appends it to a file. So the program needs no
//! library of ours, and several runs or processes add up. One record of the file is:
//!
//! | words | meaning |
//! | --- | --- |
//! | 1 | [`MAGIC`] |
//! | 1 | a hash of the module's shape, which tells the counts of another build apart |
//! | 1 | how many words follow |
//! | for each function | one for each block, and then two for each load, which [`Watches`] fill in |

use cranelift_entity::SecondaryMap;
use memopt_ir::build::BuildError;
use memopt_ir::{
    Access, Align, Attr, AttrKind, AttrListData, BinOp, CastOp, Context, Cursor, Function, Global, GlobalKind, Inst,
    IntPred, Linkage, Module, Op, Type, Value,
};
use rustc_hash::FxHashMap;

use super::profile::Rereads;
use super::{Basis, Profile, Watches};

const MAGIC: u64 = u64::from_le_bytes(*b"memopt\0\x01");
const HEADER_WORDS: usize = 3;

fn loads(func: &Function) -> impl Iterator<Item = Inst> {
    func.all_insts().filter(|&inst| matches!(func.op(inst), Op::Load(_)))
}

fn counters_of(func: &Function) -> usize {
    func.blocks().count() + 2 * loads(func).count()
}

fn header(module: &Module) -> [u64; HEADER_WORDS] {
    let mix = |hash: u64, number: usize| (hash ^ number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23);
    let shape = module.functions.iter().flat_map(|func| {
        let name = module.ctx.symbol(module.ctx.global(func.global()).name).iter().map(|&byte| usize::from(byte));
        name.chain(func.blocks().map(|block| func.insts(block).count()))
    });
    [MAGIC, shape.fold(0, mix), module.functions.iter().map(counters_of).sum::<usize>() as u64]
}

/// Has the program count, and append its counts to the file at `path` when it exits.
pub fn add_counters(module: &mut Module, watches: &FxHashMap<Global, Watches>, path: &str) -> Result<(), BuildError> {
    let header = header(module);
    let words = HEADER_WORDS as u64 + header[2];
    let array = module.add_variable("memopt.counters", module.ctx.zero(module.ctx.array_type(Type::I64, words)))?;
    module.make_internal(array);
    let (base, mut next) = (Value::from(module.ctx.global_address(array)), HEADER_WORDS);
    for func in &mut module.functions {
        let (ctx, first) = (&module.ctx, next);
        next += counters_of(func);
        if func.attrs(ctx).has(AttrKind::Naked) {
            continue;
        }
        let blocks: Vec<_> = func.blocks().collect();
        let of_load: FxHashMap<Inst, usize> = loads(func).zip((first + blocks.len()..).step_by(2)).collect();
        for (block, place) in blocks.into_iter().zip(first..) {
            if let Some(start) = func.first_insertion_point(block) {
                add(&mut Cursor::before(ctx, func, start), base, place, ctx.uint(Type::I64, 1).into());
            }
        }
        watches.get(&func.global()).into_iter().for_each(|watches| {
            watches.insert(ctx, func, |cursor, load, flags| {
                for (flag, place) in flags.into_iter().zip(of_load[&load]..) {
                    let amount = cursor.cast(CastOp::ZExt, flag, Type::I64);
                    add(cursor, base, place, amount);
                }
            })
        });
        for call in func.all_insts().filter(|&inst| func.is_real_call(ctx, inst)).collect::<Vec<_>>() {
            func.edit_call_attrs(ctx, call, |attrs| allow_writes(ctx, attrs));
        }
        let mut attrs = func.attr_list(ctx).clone();
        allow_writes(ctx, &mut attrs);
        let attrs = ctx.intern_attr_list(attrs);
        if let GlobalKind::Function(decl) = &mut module.ctx.global_mut(func.global()).kind {
            decl.attrs = attrs;
        }
    }
    let writer = define_writer(module, base, header, path)?;
    run_at_exit(module, writer)
}

/// Threads may lose one another's counts, as with `gcov`. An atomic addition would take ten times as long.
fn add(cursor: &mut Cursor, base: Value, place: usize, amount: Value) {
    let access = Access { volatile: true, ..Access::plain(Align::from_bytes(8).expect("it is a power of two")) };
    let counter = cursor.offset(base, 8 * place as i64, Default::default());
    let old = cursor.inst(Op::Load(access), Type::I64, &[counter]);
    let new = cursor.binary(BinOp::Add, old.into(), amount);
    cursor.inst(Op::Store(access), Type::VOID, &[new, counter]);
}

fn allow_writes(ctx: &Context, attrs: &mut AttrListData) {
    let is_kept =
        |attr: &Attr| !matches!(attr, Attr::Memory(_) | Attr::Flag(AttrKind::Speculatable | AttrKind::NoSync));
    attrs.function = ctx.filter_attrs(attrs.function, is_kept);
}

/// The stream has no buffer, so that a record is one write and those of two processes do not mix.
fn define_writer(
    module: &mut Module,
    base: Value,
    header: [u64; HEADER_WORDS],
    path: &str,
) -> Result<Global, BuildError> {
    let (pointer, size) = (Type::PTR, module.ctx.int_type(module.ctx.index_bits(Type::PTR)));
    let mut library = |name: &str, result, params: &[Type]| {
        let signature = module.ctx.signature(result, params);
        let known = module.ctx.find_global(name.as_bytes());
        known.map_or_else(|| module.declare(name, signature), Ok).map(|function| (function, signature))
    };
    let (open, unbuffer) = (library("fopen", pointer, &[pointer; 2])?, library("setbuf", Type::VOID, &[pointer; 2])?);
    let (write, close) =
        (library("fwrite", size, &[pointer, size, size, pointer])?, library("fclose", Type::I32, &[pointer])?);
    let (path, mode) = (module.add_string(path), module.add_string("ab"));
    let writer = module.declare("memopt.write_counters", module.ctx.signature(Type::VOID, &[]))?;
    module.define(writer, |builder| {
        for (place, word) in header.into_iter().enumerate() {
            let at = builder.element(Type::I64, base, builder.i64(place as i64));
            builder.store(builder.i64(word as i64), at);
        }
        let (null, path, mode) = (builder.ctx().zero(pointer).into(), builder.address(path), builder.address(mode));
        let file = builder.call_pointer(open.1, builder.address(open.0), &[path, mode]);
        let is_open = builder.icmp(IntPred::Ne, file, null);
        builder.if_then(is_open, |builder| {
            let (each, count) = (builder.int(size, 8), builder.int(size, HEADER_WORDS as i128 + i128::from(header[2])));
            builder.call_pointer(unbuffer.1, builder.address(unbuffer.0), &[file, null]);
            builder.call_pointer(write.1, builder.address(write.0), &[base, each, count, file]);
            builder.call_pointer(close.1, builder.address(close.0), &[file]);
        });
        builder.ret_void();
    })?;
    module.make_internal(writer);
    Ok(writer)
}

/// The destructor with the lowest priority runs after the program's own.
fn run_at_exit(module: &mut Module, function: Global) -> Result<(), BuildError> {
    const LIST: &str = "llvm.global_dtors";
    let ctx = &module.ctx;
    let (ty, known) = (ctx.struct_type(&[Type::I32, Type::PTR, Type::PTR]), ctx.find_global(LIST.as_bytes()));
    let old = known.and_then(|list| ctx.global(list).variable()?.initializer);
    let mut entries: Vec<_> = (0..).map_while(|index| ctx.member(old?, index)).collect();
    entries.push(ctx.aggregate(ty, &[ctx.zero(Type::I32), ctx.global_address(function), ctx.zero(Type::PTR)]));
    let ty = ctx.array_type(ty, entries.len() as u64);
    let all = ctx.aggregate(ty, &entries);
    let list = known.map_or_else(|| module.add_variable(LIST, all), Ok)?;
    let data = module.ctx.global_mut(list);
    (data.linkage, data.value_type) = (Linkage::Appending, ty);
    if let GlobalKind::Variable(variable) = &mut data.kind {
        variable.initializer = Some(all);
    }
    Ok(())
}

impl Profile {
    /// Sums the records of `file` that a program with the counters of `module` has written.
    pub fn read(module: &Module, mut file: &[u8]) -> Result<Self, String> {
        let (ours, total_bytes, mut sums) = (header(module), file.len(), None::<Vec<u64>>);
        let from_bytes = if module.ctx.data_layout().is_big_endian() { u64::from_be_bytes } else { u64::from_le_bytes };
        while !file.is_empty() {
            let mut words = file.as_chunks().0.iter().copied().map(from_bytes);
            let found: Vec<u64> = words.by_ref().take(HEADER_WORDS).collect();
            let at = total_bytes - file.len();
            let length = match found[..] {
                [MAGIC, _, length] if length <= words.len() as u64 => length as usize,
                [MAGIC, ..] => return Err(format!("the record at byte {at} is cut short")),
                _ => return Err(format!("no record of counts starts at byte {at}")),
            };
            if found == ours {
                let sums = sums.get_or_insert_with(|| vec![0; length]);
                sums.iter_mut().zip(words).for_each(|(sum, count)| *sum = sum.saturating_add(count));
            }
            file = &file[8 * (HEADER_WORDS + length)..];
        }
        let mut counts =
            sums.ok_or("it holds no counts of this code: the input, the passes or memopt itself differ")?.into_iter();
        let mut profile = Self { basis: Basis::Counted, runs: FxHashMap::default(), rereads: FxHashMap::default() };
        for func in &module.functions {
            let mut next = || counts.next().expect("the header has the number of counters");
            let mut runs = SecondaryMap::new();
            func.blocks().for_each(|block| runs[block] = next() as f64);
            profile.runs.insert(func.global(), runs);
            let seen = loads(func).map(|load| ((func.global(), load), Rereads { compared: next(), changed: next() }));
            profile.rereads.extend(seen.filter(|(_, seen)| seen.compared > 0));
        }
        Ok(profile)
    }
}
