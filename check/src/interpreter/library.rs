//! The part of the C and C++ libraries that the interpreter has: the heap, strings, output, and the runtime of exceptions.

use memopt_ir::{AllocKind, Attr, AttrKind, Flags, Global, Ordering, Type};

use super::calls::CallSite;
use super::unwinding::Exception;
use super::{Event, Machine, Ordered, UnknownCall};
use crate::memory::bytes::Byte;
use crate::memory::{Filling, MAX_OBJECT_BYTES, Request, Site};
use crate::values::{Number, Result, Scalar, Stop, Val, undefined, unsupported};

/// Each function's result and parameters: `v`oid, `i`nt, si`z`e_t, `p`ointer, `f`loat, `d`ouble, and `.` for more.
const PROTOTYPES: &[(&str, &str)] = &[
    ("pz", "malloc _Znwm _Znam _Znwj _Znaj __cxa_allocate_exception"),
    ("pzz", "calloc aligned_alloc _ZnwmSt11align_val_t _ZnamSt11align_val_t"),
    ("ppz", "realloc"),
    ("vp", "free _ZdlPv _ZdaPv __cxa_free_exception"),
    ("vpz", "_ZdlPvm _ZdaPvm _ZdlPvj _ZdaPvj _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t"),
    ("zp", "strlen"),
    ("zpz", "strnlen"),
    ("ipp", "strcmp pthread_mutex_init"),
    ("ippz", "strncmp memcmp bcmp"),
    ("ppi", "strchr"),
    ("ppiz", "memchr memset"),
    ("ppp", "strcpy stpcpy strcat"),
    ("pppz", "memcpy memmove"),
    ("pp", "strdup __cxa_begin_catch __cxa_get_exception_ptr"),
    ("ip.", "printf"),
    ("ipp.", "sprintf"),
    ("ipzp.", "snprintf"),
    ("ip", "puts setjmp _setjmp fflush pthread_mutex_lock pthread_mutex_unlock pthread_mutex_destroy"),
    ("ipi", "__sigsetjmp sigsetjmp"),
    ("vpi", "longjmp _longjmp siglongjmp __longjmp_chk"),
    ("ii", "putchar abs"),
    ("vi", "exit _exit"),
    ("v", "abort __cxa_end_catch __cxa_rethrow"),
    ("p", "__errno_location"),
    ("vppp", "__cxa_throw"),
    ("dd", "sqrt sin cos tan asin acos atan exp exp2 log log2 log10 fabs floor ceil trunc round rint"),
    ("ddd", "pow atan2 fmod fmin fmax copysign"),
    ("ff", "asinf acosf atanf exp2f log2f log10f"),
    ("ff", "sqrtf sinf cosf tanf expf logf fabsf floorf ceilf truncf roundf rintf"),
    ("fff", "powf atan2f fmodf fminf fmaxf copysignf"),
];
const OUT_OF_MEMORY: u32 = 12;

impl<'m> Machine<'m> {
    fn fits(&self, prototype: &str, signature: Type) -> bool {
        let ty = self.ctx.function_type(signature).expect("a call has a function type");
        let is = |letter, ty: Type| match letter {
            'v' => ty == Type::VOID,
            'i' => ty == Type::I32,
            'z' => self.ctx.int_bits(ty) == Some(self.ctx.index_bits(Type::PTR)),
            'f' => ty == Type::FLOAT,
            'd' => ty == Type::DOUBLE,
            _ => ty == Type::PTR,
        };
        let letters = prototype.trim_end_matches('.');
        ty.variadic == prototype.ends_with('.')
            && letters.len() == 1 + ty.params.len()
            && letters.chars().zip([&ty.result].into_iter().chain(&ty.params)).all(|(letter, &ty)| is(letter, ty))
    }

    /// Carries out a call of `callee`, if that is a function of the library or says that it is an allocator.
    pub(super) fn call_library(&mut self, callee: Global, site: &CallSite<'m>) -> Option<Result<Option<Event>>> {
        let has_body = self.program.body(callee).is_some();
        // A whole program runs the allocators that it defines. An optimizer may leave out their calls.
        if has_body
            && (self.outside.is_none() || !site.attrs.has(AttrKind::Builtin) && !site.attrs.has(AttrKind::AllocKind))
        {
            return None;
        }
        if has_body && !self.skipped_allocators.contains(&callee) {
            self.skipped_allocators.push(callee);
        }
        let name = str::from_utf8(self.program.name(callee)).ok()?;
        let is_opaque =
            self.outside.is_some() && site.attrs.has(AttrKind::NoBuiltin) && !site.attrs.has(AttrKind::Builtin);
        // Rust calls this empty function before each allocation.
        if name.starts_with("_R") && name.ends_with("__rust_no_alloc_shim_is_unstable_v2") && site.result == Type::VOID
        {
            return Some(self.complete(Val::NOTHING));
        }
        let is_listed = |(prototype, names): &(&str, &str)| {
            names.contains(name)
                && names.split(' ').any(|listed| listed == name)
                && self.fits(prototype, site.call.sig.signature)
        };
        let result = match site.attrs.function().get(AttrKind::AllocKind) {
            _ if !is_opaque && PROTOTYPES.iter().any(is_listed) => {
                // LLVM takes such a call for the library's, and we do not.
                if site.call.sig.calling_convention != 0 {
                    return Some(unsupported("a library function in another calling convention"));
                }
                return self.call_listed(name, site);
            }
            Some(&Attr::AllocKind(kind)) => self.call_allocator(kind, site)?,
            _ => return None,
        };
        Some(result.and_then(|result| self.give(site, result)))
    }

    /// Whether the body of an allocator that was not run could have made `call`, itself or through its callees.
    pub(crate) fn may_have_skipped(&self, call: &UnknownCall) -> bool {
        let (mut reached, mut next) = (self.skipped_allocators.clone(), 0);
        while let Some(&function) = reached.get(next) {
            next += 1;
            let Some(func) = self.program.body(function) else { continue };
            for own in func.all_insts().filter_map(|inst| func.as_call(self.ctx, inst)) {
                let Some(callee) = own.target else { return true };
                reached.extend((!reached.contains(&callee)).then_some(callee));
            }
        }
        call.callee.as_ref().is_ok_and(|name| reached.iter().any(|&callee| self.program.name(callee) == name))
    }

    /// Runs a listed function in a frame of its own, so that the attributes that it is declared with are checked.
    fn call_under_attributes(&mut self, name: &str, site: &CallSite<'m>) -> Result<Option<Event>> {
        if site.call.target.is_some_and(|callee| self.program.body(callee).is_some()) {
            return self.compute_listed(name, site).and_then(|result| self.give(site, result));
        }
        let is_tail = matches!(site.call.sig.tail, Some(memopt_ir::TailKind::Tail | memopt_ir::TailKind::MustTail));
        self.enter(None, site.attrs.clone(), site.args.clone(), None, is_tail)?;
        let has_hidden_state =
            ["alloc", "free", "_Z", "put", "strdup"].iter().any(|part| name.contains(part)) || name == "printf";
        if has_hidden_state && !self.memory.allows_hidden_effects() {
            return undefined("a call has effects that a `memory(...)` attribute rules out");
        }
        let args = self.frame().args().iter().zip(&site.args).map(|(value, arg)| (value.clone(), arg.1)).collect();
        let result = self.compute_listed(
            name,
            &CallSite { call: site.call, attrs: site.attrs.clone(), args, result: site.result },
        )?;
        self.finish_call(if site.result == Type::VOID { Val::NOTHING } else { result.into() })
    }

    fn give(&mut self, site: &CallSite, result: Scalar) -> Result<Option<Event>> {
        let result = if site.result == Type::VOID {
            Val::NOTHING
        } else {
            self.constrain(result.into(), site.result, &site.attrs.result().bounds(), "a result")?
        };
        self.complete(result)
    }

    fn call_allocator(&mut self, kind: AllocKind, site: &CallSite) -> Option<Result<Scalar>> {
        let with = |attr| {
            (0..site.args.len())
                .find(|&position| site.attrs.param(position).has(attr))
                .map(|position| site.args[position].0.lane(0))
        };
        if with(AttrKind::Initializes).is_some() {
            return Some(unsupported("an allocator that `initializes` an argument"));
        }
        let old = with(AttrKind::AllocatedPointer);
        if kind.contains(AllocKind::FREE) {
            let spares_block = |position| {
                let param = site.attrs.param(position);
                param.has(AttrKind::AllocatedPointer) && !param.promise(0).allowed.may_write()
            };
            let only_reads = !site.attrs.effects().overall().may_write() || (0..site.args.len()).any(spares_block);
            return Some(if site.attrs.has(AttrKind::NoFree) || only_reads {
                undefined("a function frees although it is `nofree` or only reads")
            } else {
                self.free(old?).map(|()| Scalar::ZERO)
            });
        }
        let &Attr::AllocSize(size, count) = site.attrs.function().get(AttrKind::AllocSize)? else { return None };
        let filling = match kind {
            _ if kind.contains(AllocKind::ZEROED) => Filling::Zero,
            _ if kind.intersects(AllocKind::UNINITIALIZED | AllocKind::REALLOC) => Filling::Undef,
            _ => return None,
        };
        let mut allocate = || {
            let factor = |position: u32| self.count(site.args[position as usize].0.lane(0), "a size");
            let size = factor(size)?.saturating_mul(count.map_or(Ok(1), factor)?);
            let align = with(AttrKind::AllocAlign).map_or(Ok(1), |align| self.count(align, "an alignment"))?;
            self.reallocate(old, size, align.max(site.attrs.result().bounds().align), filling)
        };
        Some(allocate())
    }

    /// A new heap block, which takes the contents of `old` if there is one. Null if it would be too large.
    fn reallocate(&mut self, old: Option<&Scalar>, size: u64, align: u64, filling: Filling) -> Result<Scalar> {
        if align != 0 && !align.is_power_of_two()
            || align > 1 << 16
            || (MAX_OBJECT_BYTES / 16..1 << 40).contains(&size) && self.outside.is_some()
        {
            return unsupported("an allocation of this size or alignment");
        } else if size > MAX_OBJECT_BYTES {
            self.counts.failed_allocations += 1;
            let errno = self.errno()?;
            return self.store(&errno, Type::I32, &Scalar::new(OUT_OF_MEMORY).into()).map(|()| Scalar::ZERO);
        }
        let (func, inst) = self.place();
        let id = self.memory.allocate(Site::Heap(func.global(), inst), size, align.max(16), filling)?;
        let block = self.memory.start_of(id);
        if let Some(old) = old.filter(|old| !old.bits.is_zero() || !old.is_known()) {
            let previous = self.target_of(old)?;
            let kept = self.memory.objects[previous].end().saturating_sub(old.bits.low()).min(size);
            self.copy(&block, old, Request::read(kept), true)?;
            self.free(old)?;
        }
        if self.watcher.is_some() {
            self.report_touch(id, &block, Request::write(size));
        }
        Ok(block)
    }

    pub(crate) fn free(&mut self, pointer: &Scalar) -> Result<()> {
        if pointer.require("the pointer to free")?.is_zero() { Ok(()) } else { self.memory.free(pointer) }
    }

    fn errno(&mut self) -> Result<Scalar> {
        if !self.runtime.contains_key("errno") {
            let id = self.memory.allocate(Site::Runtime, 4, 4, Filling::Zero)?;
            self.runtime.insert("errno", self.memory.start_of(id));
        }
        Ok(self.runtime["errno"].clone())
    }

    pub(super) fn string(&mut self, pointer: &Scalar, limit: u64) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while (text.len() as u64) < limit {
            match self.char_at(pointer, text.len() as u64)? {
                0 => break,
                byte => text.push(byte),
            }
        }
        Ok(text)
    }

    fn put_string(&mut self, dest: &Scalar, text: &[u8]) -> Result<()> {
        self.write(dest, Request::write(text.len() as u64 + 1), text.iter().chain(&[0]).map(|&byte| Byte::of(byte)))
    }

    /// `None` leaves the call to the world.
    fn call_listed(&mut self, name: &str, site: &CallSite<'m>) -> Option<Result<Option<Event>>> {
        let arg = |position: usize| site.args[position].0.scalar();
        let in_world = self.outside.is_some();
        Some(match name {
            "setjmp" | "_setjmp" | "__sigsetjmp" | "sigsetjmp" => self.set_jump(arg(0)),
            "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => match self.long_jump(arg(0), arg(1)) {
                None if in_world => return None,
                outcome => outcome.unwrap_or_else(|| undefined("`longjmp` to a buffer that has not been set")),
            },
            "abort" | "exit" | "_exit" if site.attrs.has(AttrKind::WillReturn) => {
                undefined("a `willreturn` function never returns")
            }
            "abort" => self.diverge().map(|()| Some(Event::Exited(None))),
            "exit" | "_exit" => self.diverge().map(|()| Some(Event::Exited(Some(arg(0).clone())))),
            "pthread_mutex_lock" | "pthread_mutex_unlock" => self.use_mutex(arg(0), name.ends_with("unlock")),
            "pthread_mutex_init" | "pthread_mutex_destroy" => {
                let is_own = self.memory.object_of(arg(0)).is_some_and(|id| self.memory.objects[id].shared.is_none());
                (is_own || !in_world).then(|| self.complete(Scalar::ZERO.into()))?
            }
            "fflush" if in_world => return None,
            _ if name.starts_with("__cxa") && in_world && !self.setting.is_main => {
                return None;
            }
            "__cxa_throw" | "__cxa_rethrow" if site.attrs.has(AttrKind::NoUnwind) => {
                undefined("a `nounwind` function unwinds")
            }
            "__cxa_throw" => self.raise(Exception::of(arg(0).clone(), arg(1).clone())),
            "__cxa_rethrow" => self
                .caught
                .last()
                .cloned()
                .map_or_else(|| undefined("there is nothing to rethrow"), |exception| self.raise(exception)),
            _ if matches!(site.result, Type::FLOAT | Type::DOUBLE) => {
                let name = if site.result == Type::FLOAT { &name[..name.len() - 1] } else { name };
                let flags = self.place().0.flags(site.call.inst) & Flags::FAST;
                let result = self.compute_intrinsic(name, flags, site.result, &site.args);
                result.and_then(|result| {
                    self.give(site, result.expect("each listed function of libm is known").scalar().clone())
                })
            }
            _ => self.call_under_attributes(name, site),
        })
    }

    /// Copies `length` bytes and the zero after them. Unlike `memcpy`, it may not copy them onto themselves.
    fn copy_string(&mut self, dest: &Scalar, source: &Scalar, length: u64) -> Result<()> {
        if dest.is_known() && dest.bits.low() == source.bits.low() {
            return undefined("a string is copied onto itself");
        }
        self.copy(dest, source, Request::read(length + 1), false)
    }

    /// Locking is an acquire and unlocking a release. With one thread, neither waits.
    fn use_mutex(&mut self, mutex: &Scalar, is_write: bool) -> Result<Option<Event>> {
        let ordering = if is_write { Ordering::Release } else { Ordering::Acquire };
        let ordered = Ordered { pointer: Some(mutex.clone()), length: 0, is_write, is_volatile: false, ordering };
        self.target_of(mutex)?;
        if self.must_announce() {
            return Ok(Some(Event::Before(ordered)));
        }
        self.complete(Scalar::ZERO.into())?;
        Ok(self.outside.is_some().then_some(Event::After(ordered)))
    }

    fn compute_listed(&mut self, name: &str, site: &CallSite) -> Result<Scalar> {
        let arg = |position: usize| site.args[position].0.scalar();
        let size = |machine: &Self, position| machine.count(arg(position), "a size");
        let int = |value: i64| Scalar::new(Number::from(value).wrap(32));
        let after = |pointer: &Scalar, offset: u64| pointer.at(pointer.bits.low() + offset);
        let stated_align = site.attrs.result().bounds().align;
        Ok(match name {
            "malloc" | "__cxa_allocate_exception" => {
                self.reallocate(None, size(self, 0)?, stated_align, Filling::Undef)?
            }
            "calloc" => {
                self.reallocate(None, size(self, 0)?.saturating_mul(size(self, 1)?), stated_align, Filling::Zero)?
            }
            "aligned_alloc" => self.reallocate(None, size(self, 1)?, size(self, 0)?, Filling::Undef)?,
            "realloc" => self.reallocate(Some(arg(0)), size(self, 1)?, stated_align, Filling::Undef)?,
            _ if name.starts_with("_Zn") => {
                let align = if site.args.len() == 2 { size(self, 1)? } else { stated_align };
                Some(self.reallocate(None, size(self, 0)?, align, Filling::Undef)?)
                    .filter(|block| !block.bits.is_zero())
                    .ok_or(Stop::Undetermined)?
            }
            _ if name.starts_with("_Zd") || name.contains("free") => self.free(arg(0)).map(|()| Scalar::ZERO)?,
            "strlen" => Scalar::new(self.string(arg(0), u64::MAX)?.len() as u64),
            "strnlen" => Scalar::new(self.string(arg(0), size(self, 1)?)?.len() as u64),
            "strcmp" | "strncmp" | "memcmp" | "bcmp" => {
                let limit = if name == "strcmp" { u64::MAX } else { size(self, 2)? };
                if !name.starts_with("str") && limit > 0 {
                    self.check(arg(0), Request::read(limit)).and_then(|_| self.check(arg(1), Request::read(limit)))?;
                }
                let mut difference = 0;
                for offset in 0..limit {
                    let (ours, theirs) = (self.char_at(arg(0), offset)?, self.char_at(arg(1), offset)?);
                    difference = i64::from(ours) - i64::from(theirs);
                    if difference != 0 || ours == 0 && name.starts_with("str") {
                        break;
                    }
                }
                // Only the sign is specified. One bit that is certain keeps the result from being zero.
                let free = if difference == 0 || !self.freedom.is_covering() { 0 } else { 0x7fff_fffe };
                Scalar {
                    state: crate::values::State::Frozen,
                    ..int(difference.signum()).with_unknown(Number::from(free))
                }
            }
            "strchr" | "memchr" => {
                let (wanted, limit) = (
                    arg(1).require("a character")?.low() as u8,
                    if name == "strchr" { u64::MAX } else { size(self, 2)? },
                );
                for offset in 0..limit {
                    match self.char_at(arg(0), offset)? {
                        found if found == wanted => return Ok(after(arg(0), offset)),
                        0 if name == "strchr" => break,
                        _ => {}
                    }
                }
                Scalar::ZERO
            }
            "memset" => {
                let (length, byte) = (size(self, 2)?, Byte::part_of(&self.plain(arg(1), 32), 0));
                (length > 0)
                    .then(|| self.write(arg(0), Request::write(length), std::iter::repeat(byte)))
                    .transpose()?;
                arg(0).clone()
            }
            "memcpy" | "memmove" => {
                self.copy(arg(0), arg(1), Request::read(size(self, 2)?), name == "memmove").map(|()| arg(0).clone())?
            }
            "strcpy" | "stpcpy" | "strcat" => {
                let length = self.string(arg(1), u64::MAX)?.len() as u64;
                let kept = if name == "strcat" { self.string(arg(0), u64::MAX)?.len() as u64 } else { 0 };
                self.copy_string(&after(arg(0), kept), arg(1), length)?;
                after(arg(0), if name == "stpcpy" { length } else { 0 })
            }
            "strdup" => {
                let text = self.string(arg(0), u64::MAX)?;
                let block = self.reallocate(None, text.len() as u64 + 1, 1, Filling::Undef)?;
                self.put_string(&block, &text).map(|()| block)?
            }
            "printf" | "sprintf" | "snprintf" => {
                let first = ["printf", "sprintf", "snprintf"]
                    .iter()
                    .position(|&listed| listed == name)
                    .expect("it is one of them");
                arg(0).require("the first argument of a `printf`")?;
                let text = self.format(arg(first), &site.args[first + 1..])?;
                match first {
                    0 => self.output.extend(&text),
                    1 if self.string(arg(1), u64::MAX)? == b"%s" => {
                        self.copy_string(arg(0), arg(2), text.len() as u64)?
                    }
                    1 => self.put_string(arg(0), &text)?,
                    _ => size(self, 1)?
                        .checked_sub(1)
                        .map_or(Ok(()), |room| self.put_string(arg(0), &text[..text.len().min(room as usize)]))?,
                }
                int(text.len() as i64)
            }
            "puts" => {
                let text = self.string(arg(0), u64::MAX)?;
                self.output.extend(text.iter().chain(b"\n"));
                int(text.len() as i64 + 1)
            }
            "putchar" => {
                self.output.push(arg(0).require("a character")?.low() as u8);
                Scalar::new(arg(0).bits.wrap(8))
            }
            "abs" => match arg(0).require("the argument of `abs`")?.signed(32).low() as i64 {
                least if least == i32::MIN.into() => return undefined("`abs` of the least integer"),
                value => int(value.abs()),
            },
            "__errno_location" => self.errno()?,
            "__cxa_begin_catch" | "__cxa_get_exception_ptr" => arg(0).clone(),
            _ => Scalar::ZERO,
        })
    }
}
