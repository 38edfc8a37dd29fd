//! Calls of the C library that a constant argument makes simpler.
//!
//! ```llvm
//! ; before                                               ; after
//! %n = call i64 @strlen(ptr @"abc")                      ; %n is 3
//! call ptr @strcpy(ptr %to, ptr @"abc")                  call void @llvm.memcpy(ptr %to, ptr @"abc", i64 4, i1 false)
//! call i32 (ptr, ...) @printf(ptr @"%s\0A", ptr %text)   call i32 @puts(ptr %text)
//! %x = call double @log(double 1.0e+01)                  ; %x is 2.3025...
//! ```
//!
//! A function of libm is computed only if its result shows that it cannot have set `errno`.

use memopt_ir::{
    Align, AttrList, BinOp, CallSigData, CastOp, Const, Cursor, Flags, Inst, IntPred, Intrinsic, MemoryEffects, Op,
    Type, Value,
};
use smallvec::SmallVec;

use super::Combiner;
use crate::utils::library::{constant_number, constant_string, is_only_compared_with_zero, number};

/// A search of a longer string is left to the library.
const MAX_COMPARED_CHARACTERS: usize = 8;

impl Combiner<'_> {
    pub(super) fn fold_library_call(&mut self, inst: Inst) -> Option<Value> {
        let (ctx, call) = (self.ctx, self.func.as_call(self.ctx, inst)?);
        let name = match ctx.symbol(ctx.global(call.target?).name) {
            b"llvm.pow.f32" | b"llvm.pow.f64" if call.sig.bundles.is_empty() => b"pow",
            name => self.effects().replaceable_builtin(&call).map(|_| name)?,
        };
        let args = SmallVec::<[Value; 4]>::from(call.args);
        match name {
            _ if matches!(self.func.inst_type(inst), Type::FLOAT | Type::DOUBLE) => self.fold_math(inst, name, &args),
            b"printf" => self.fold_printf(inst, &args),
            b"sprintf" => self.fold_sprintf(inst, args[0], None, &args[1..]),
            b"snprintf" => self.fold_sprintf(inst, args[0], Some(ctx.as_u64(args[1])?), &args[2..]),
            _ => self.fold_string_call(inst, name, &args),
        }
    }

    fn cursor(&mut self) -> Cursor<'_> {
        Cursor::before(self.ctx, self.func, self.current)
    }

    fn string(&self, pointer: Value) -> Option<Vec<u8>> {
        constant_string(self.ctx, self.func, pointer)
    }

    fn size(&self, bytes: usize) -> Value {
        self.ctx.uint(self.ctx.int_type(self.ctx.index_bits(Type::PTR)), bytes as u128).into()
    }

    fn call_builtin(&mut self, name: &str, result: Type, argument: Value) -> Option<Value> {
        let ctx = self.ctx;
        let callee = self.effects().declare_builtin(name, result, &[self.func.type_of(ctx, argument)])?;
        let sig = ctx.intern_call_sig(CallSigData::new(ctx.global(callee).value_type, AttrList::EMPTY, 1));
        Some(self.add(Op::Call(sig), Flags::NONE, result, &[ctx.global_address(callee).into(), argument]))
    }

    fn length_of(&mut self, text: Value) -> Option<Value> {
        match self.string(text) {
            Some(known) => Some(self.size(known.len())),
            None => self.call_builtin("strlen", self.ctx.int_type(self.ctx.index_bits(Type::PTR)), text),
        }
    }

    /// Copies a string of `length` characters, and the zero after them.
    fn copy_string(&mut self, dest: Value, source: Value, length: Value) {
        let one = self.size(1);
        let bytes = self.cursor().binary(BinOp::Add, length, one);
        self.cursor().copy(Intrinsic::Memcpy, (dest, Align::ONE), (source, Align::ONE), bytes);
    }

    fn fold_string_call(&mut self, inst: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
        let (ctx, ty) = (self.ctx, self.func.inst_type(inst));
        let is_only_tested =
            || is_only_compared_with_zero(ctx, self.func, inst, |it| matches!(it, IntPred::Eq | IntPred::Ne));
        match (name, args) {
            (b"strlen", &[text]) if let Some(known) = self.string(text) => Some(self.size(known.len())),
            (b"strlen", &[text]) if is_only_tested() => {
                let first = self.cursor().load(Type::I8, text, Align::ONE);
                Some(self.cursor().cast(CastOp::ZExt, first.into(), ty))
            }
            (b"strcmp", &[left, right]) => {
                Some(ctx.int(ty, self.string(left)?.cmp(&self.string(right)?) as i128).into())
            }
            (b"memcmp" | b"bcmp" | b"strncmp", &[_, _, length]) if ctx.is_zero(length) => Some(ctx.zero(ty).into()),
            (b"strcpy" | b"stpcpy" | b"strcat", &[dest, source]) if self.effects().allows_builtin(b"memcpy") => {
                let length = self.size(self.string(source)?.len());
                let skipped = if name == b"strcat" { self.length_of(dest)? } else { self.size(0) };
                let start = self.cursor().gep(Type::I8, dest, &[skipped], Flags::INBOUNDS);
                self.copy_string(start, source, length);
                Some(if name == b"stpcpy" {
                    self.cursor().gep(Type::I8, dest, &[length], Flags::INBOUNDS)
                } else {
                    dest
                })
            }
            // Any pointer but null will do for the tests.
            (b"strchr", &[text, wanted]) if is_only_tested() && !self.effects().is_null_valid() => {
                let characters = self.string(text).filter(|it| it.len() < MAX_COMPARED_CHARACTERS)?;
                let mut cursor = self.cursor();
                let byte = cursor.cast(CastOp::Trunc, wanted, Type::I8);
                let is_found = characters.into_iter().chain([0]).fold(Const::FALSE.into(), |earlier, character| {
                    let is_it = cursor.icmp(IntPred::Eq, byte, ctx.uint(Type::I8, character.into()).into());
                    cursor.binary(BinOp::Or, earlier, is_it)
                });
                Some(cursor.select(is_found, text, ctx.zero(ty).into()))
            }
            _ => None,
        }
    }

    /// The other functions return other numbers than `printf` does, so its result has to be unused.
    fn fold_printf(&mut self, inst: Inst, args: &[Value]) -> Option<Value> {
        let (ctx, ty) = (self.ctx, self.func.inst_type(inst));
        let format = self.string(args[0]).filter(|_| !self.func.is_used(inst))?;
        match (&format[..], &args[1..]) {
            (&[only], []) if only != b'%' => self.call_builtin("putchar", ty, ctx.uint(ty, only.into()).into()),
            (b"%c", &[character]) if self.func.type_of(ctx, character) == ty => {
                self.call_builtin("putchar", ty, character)
            }
            (b"%s\n", &[text]) if self.func.type_of(ctx, text) == Type::PTR => self.call_builtin("puts", ty, text),
            _ => None,
        }
    }

    /// `args` starts with the format, and `room` is the size that `snprintf` is given.
    fn fold_sprintf(&mut self, inst: Inst, dest: Value, room: Option<u64>, args: &[Value]) -> Option<Value> {
        let (ctx, ty) = (self.ctx, self.func.inst_type(inst));
        let format = self.string(args[0]).filter(|_| self.effects().allows_builtin(b"memcpy"))?;
        let fits = |length: Option<usize>| room.is_none_or(|room| length.is_some_and(|length| (length as u64) < room));
        let text = match (&format[..], &args[1..]) {
            (b"%c", &[character]) if self.func.type_of(ctx, character) == ty && fits(Some(1)) => {
                let mut cursor = self.cursor();
                let (byte, end) =
                    (cursor.cast(CastOp::Trunc, character, Type::I8), cursor.offset(dest, 1, Flags::INBOUNDS));
                cursor.store(byte, dest, Align::ONE);
                cursor.store(ctx.zero(Type::I8).into(), end, Align::ONE);
                return Some(ctx.uint(ty, 1).into());
            }
            (b"%s", &[text]) if self.func.type_of(ctx, text) == Type::PTR => text,
            (plain, []) if !plain.contains(&b'%') => args[0],
            _ => return None,
        };
        let length = fits(self.string(text).map(|known| known.len())).then(|| self.length_of(text))??;
        self.copy_string(dest, text, length);
        Some(self.cursor().cast(CastOp::Trunc, length, ty))
    }

    fn fold_math(&mut self, inst: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
        let (ctx, ty) = (self.ctx, self.func.inst_type(inst));
        let name = name.strip_suffix(b"f").unwrap_or(name);
        let (first, last) = (constant_number(ctx, args[0]), constant_number(ctx, *args.last()?)?);
        // A `float` is computed as a `double` and rounded again, which is as exact as any library is.
        let is_ordinary = |it: f64| if ty == Type::FLOAT { (it as f32).is_normal() } else { it.is_normal() };
        if let Some(first) = first.filter(|&first| is_ordinary(first) && is_ordinary(last)) {
            return compute(name, first, last)
                .filter(|&result| is_ordinary(result))
                .map(|result| number(ctx, ty, result));
        }
        // The square can overflow. Where that must set `errno`, `aggressive-instcombine` adds a test.
        let sets_no_errno = self.effects().behavior(inst).memory == MemoryEffects::NONE;
        (name == b"pow" && last == 2.0 && sets_no_errno).then(|| self.cursor().binary(BinOp::FMul, args[0], args[0]))
    }
}

fn compute(name: &[u8], x: f64, y: f64) -> Option<f64> {
    Some(match name {
        b"sqrt" => x.sqrt(),
        b"exp" => x.exp(),
        b"exp2" => x.exp2(),
        b"log" => x.ln(),
        b"log2" => x.log2(),
        b"log10" => x.log10(),
        b"sin" => x.sin(),
        b"cos" => x.cos(),
        b"tan" => x.tan(),
        b"asin" => x.asin(),
        b"acos" => x.acos(),
        b"atan" => x.atan(),
        b"atan2" => x.atan2(y),
        b"pow" => x.powf(y),
        _ => return None,
    })
}
