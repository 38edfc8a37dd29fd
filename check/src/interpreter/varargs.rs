//! Variable arguments.
//!
//! They are laid out in memory as the target lays out those that no register holds, and a new `va_list` says that the
//! registers are used up. So clang's own lowering of `va_arg` finds them, as the instruction does.

use memopt_ir::{AttrKind, Type};

use super::Machine;
use super::attributes::Attrs;
use crate::memory::bytes::Byte;
use crate::memory::{Filling, Request, Site};
use crate::values::{Result, Scalar, Val, unsupported};

/// The form of a `va_list`.
struct List {
    size: u64,
    /// Where it has the pointer to the next argument.
    cursor: u64,
}

impl Machine<'_> {
    fn list_form(&mut self, list: &Scalar) -> Result<List> {
        let triple = String::from_utf8_lossy(self.ctx.triple()).into_owned();
        let id = self.target_of(list)?;
        let room = self.memory.objects[id].end().saturating_sub(list.bits.low());
        Ok(match triple.split('-').next() {
            _ if triple.contains("windows") || room < 24 => List { size: self.size_of(Type::PTR)?, cursor: 0 },
            Some("x86_64" | "") => List { size: 24, cursor: 8 },
            Some("aarch64") if !triple.contains("apple") => List { size: 32, cursor: 0 },
            _ => List { size: self.size_of(Type::PTR)?, cursor: 0 },
        })
    }

    /// The offset of an argument that follows `end`, and the offset after it.
    fn place_argument(&self, end: u64, size: u64, align: u64) -> Result<(u64, u64)> {
        let word = self.size_of(Type::PTR)?;
        let start = end.next_multiple_of(align.clamp(word, 2 * word));
        Ok((start, start + size.next_multiple_of(word)))
    }

    /// Puts the arguments after the first `fixed` in memory, for as long as the caller runs.
    pub(super) fn lay_out_arguments(&mut self, attrs: &Attrs, args: &[(Val, Type)], fixed: usize) -> Result<Scalar> {
        let mut bytes: Vec<Byte> = Vec::new();
        for (position, (value, ty)) in args.iter().enumerate().skip(fixed) {
            let param = attrs.param(position);
            let copied = param.pointee_bytes(AttrKind::ByVal);
            let size = copied.map_or_else(|| self.size_of(*ty), Ok)?;
            let align = if copied.is_some() {
                param.bounds().align
            } else {
                self.ctx.layout(*ty).map_or(1, |layout| layout.align.bytes())
            };
            let (start, end) = self.place_argument(bytes.len() as u64, size, align)?;
            bytes.resize(end as usize, Byte::UNDEF);
            match copied {
                Some(_) => bytes[start as usize..][..size as usize]
                    .copy_from_slice(&self.read(value.scalar(), Request::read(size))?),
                None => self.encode(value, *ty, &mut bytes[start as usize..])?,
            }
        }
        let area = self.memory.allocate(Site::Runtime, bytes.len() as u64, 16, Filling::Undef)?;
        self.frame_mut().slots.push(area);
        let object = &mut self.memory.objects[area];
        (object.base..).zip(bytes).for_each(|(at, byte)| object.set(at, byte));
        Ok(self.memory.start_of(area))
    }

    pub(super) fn start_list(&mut self, list: &Scalar) -> Result<()> {
        /// The offsets at which x86-64 has used up its six integer and its eight vector registers.
        const USED_UP: [u32; 2] = [48, 176];
        let area = match self.frame().variadic.clone() {
            Some(area) => area.into(),
            None if self.outside.is_some() => {
                let bounds =
                    super::outside::Bounds { is_fresh: true, is_nonnull: true, is_noundef: true, ..Default::default() };
                self.invent(0x7661, &|| "the variable arguments".into(), Type::PTR, &bounds)?
            }
            None => return unsupported("variable arguments of `main`"),
        };
        let form = self.list_form(list)?;
        self.write(list, Request::write(form.size), std::iter::repeat(Byte::of(0)))?;
        for (offset, used) in (0..form.cursor).step_by(4).zip(USED_UP) {
            self.store(&list.at(list.bits.low() + offset), Type::I32, &Scalar::new(used).into())?;
        }
        self.store(&list.at(list.bits.low() + form.cursor), Type::PTR, &area)
    }

    pub(super) fn copy_list(&mut self, dest: &Scalar, source: &Scalar) -> Result<()> {
        let size = self.list_form(source)?.size;
        let bytes = self.read(source, Request::read(size))?;
        self.write(dest, Request::write(size), bytes)
    }

    pub(super) fn next_argument(&mut self, list: &Scalar, ty: Type) -> Result<Val> {
        let place = list.at(list.bits.low() + self.list_form(list)?.cursor);
        let cursor = self.load(&place, Type::PTR)?.scalar().clone();
        let align = self.ctx.layout(ty).map_or(1, |layout| layout.align.bytes());
        let (start, end) = self.place_argument(cursor.require("a `va_list`")?.low(), self.size_of(ty)?, align)?;
        self.store(&place, Type::PTR, &cursor.at(end).into())?;
        self.load(&cursor.at(start), ty)
    }
}
