//! Names the bytes of an access as the source would, such as `s->out.size`, from the types in the debug info.

use memopt_ir::{Context, Inst, Md, MdKind, Op, Value, constant_gep_offset};

use super::frames::MAX_CHAIN;
use super::{Language, Speaker, Variable, is_in_library, string_field, subprogram_of};

// The tags of DWARF's types.
const ARRAY: u64 = 0x01;
const MEMBER: u64 = 0x0d;
const POINTER: u64 = 0x0f;
const REFERENCES: [u64; 2] = [0x10, 0x42];
const STRUCTS: [u64; 3] = [0x02, 0x13, 0x17];
const BASE_CLASS: u64 = 0x1c;
/// `typedef`, `const`, `volatile`, `restrict` and `_Atomic`.
const ALIASES: [u64; 5] = [0x16, 0x26, 0x35, 0x37, 0x47];

/// How many pointers one expression may go through.
const MAX_LOADS: usize = 4;

/// An expression that names some memory.
pub(crate) struct Lvalue {
    pub text: String,
    /// If `text` is an object of the standard library, the private member of it that is meant, or empty if that is not known.
    pub private: Option<String>,
    ty: Md,
    /// What comes between `text` and a member: `->` if `text` still is the pointer.
    joint: &'static str,
}

fn tag(ctx: &Context, node: Md) -> u64 {
    ctx.md_int_field(node, "tag").unwrap_or(0)
}

fn unaliased(ctx: &Context, ty: Md) -> Option<Md> {
    let mut types = std::iter::successors(Some(ty), |&it| ctx.md_field(it, "baseType")).take(MAX_CHAIN);
    types.find(|&it| !ALIASES.contains(&tag(ctx, it)))
}

fn bits(ctx: &Context, ty: Md) -> Option<u64> {
    ctx.md_int_field(unaliased(ctx, ty)?, "size").filter(|&bits| bits > 0)
}

fn is_standard(ctx: &Context, ty: Md) -> bool {
    let outermost = std::iter::successors(Some(ty), |&it| ctx.md_field(it, "scope")).take(MAX_CHAIN).skip(1);
    let name = outermost.filter_map(|scope| string_field(ctx, scope, "name")).last();
    name.is_some_and(|name| ["std", "__gnu_cxx", "core", "alloc"].contains(&name.as_str()))
}

impl Lvalue {
    /// What this pointer points to.
    fn follow(self, ctx: &Context, language: Language) -> Option<Self> {
        let pointer = unaliased(ctx, self.ty).filter(|_| self.private.is_none())?;
        let joint = match tag(ctx, pointer) {
            POINTER if language == Language::Rust => ".*",
            POINTER => "->",
            other if REFERENCES.contains(&other) => ".",
            _ => return None,
        };
        Some(Self { ty: ctx.md_field(pointer, "baseType")?, joint, ..self.whole() })
    }

    /// The object itself, where `text` has been a pointer to it.
    fn whole(self) -> Self {
        let text = if self.joint == "." { self.text } else { format!("*{}", self.text) };
        Self { text, joint: ".", ..self }
    }

    /// The scalar that lies so many bits into this object.
    fn descend(mut self, ctx: &Context, mut offset: u64) -> Option<Self> {
        let size = bits(ctx, self.ty);
        if let Some(size) = size.filter(|&size| offset >= size && self.joint == "->" && size <= 64) {
            (self.text, self.joint, offset) = (format!("{}[{}]", self.text, offset / size), ".", offset % size);
        }
        for _ in 0..MAX_CHAIN {
            let ty = unaliased(ctx, self.ty)?;
            if tag(ctx, ty) == ARRAY && self.private.is_none() {
                self.ty = ctx.md_field(ty, "baseType")?;
                let size = bits(ctx, self.ty)?;
                (self.text, self.joint, offset) = (format!("{}[{}]", self.text, offset / size), ".", offset % size);
                continue;
            } else if !STRUCTS.contains(&tag(ctx, ty)) {
                return Some(self.whole());
            }
            let start = |member| ctx.md_int_field(member, "offset").unwrap_or(0);
            let holds_it = |&member: &Md| {
                let size = ctx.md_int_field(member, "size").filter(|&it| it > 0);
                let size = size.or_else(|| {
                    bits(ctx, ctx.md_field(member, "baseType")?).filter(|&it| it > 8 && tag(ctx, member) == BASE_CLASS)
                });
                [MEMBER, BASE_CLASS].contains(&tag(ctx, member))
                    && (start(member)..start(member).saturating_add(size.unwrap_or(0))).contains(&offset)
            };
            let mut members =
                ctx.md_field(ty, "elements").and_then(|list| ctx.md_tuple(list)).into_iter().flatten().flatten();
            // Clang describes a class only in the file that has its constructor.
            let Some(member) = members.find(holds_it) else {
                return Some(Self { private: Some(String::new()), ..self.whole() });
            };
            (self.ty, offset) = (ctx.md_field(member, "baseType")?, offset - start(member));
            match string_field(ctx, member, "name") {
                Some(name) if self.private.is_some() || is_standard(ctx, ty) => self.private = Some(name),
                Some(name) => {
                    self.text =
                        format!("{}{}{}", self.text, self.joint.trim_end_matches('*'), name.trim_start_matches("__"));
                    self.joint = ".";
                }
                None => {}
            }
        }
        None
    }

    /// A declaration that copies it into a local variable.
    pub fn declaration(&self, ctx: &Context, language: Language) -> Option<String> {
        let mut words = self.text.rsplit(|it: char| !it.is_alphanumeric() && it != '_');
        let last = words
            .find(|word| word.starts_with(char::is_alphabetic))
            .filter(|_| self.private.is_none() && !self.text.contains("..."))?;
        let is_member = self.text.ends_with(last) && self.text.trim_start_matches('*') != last;
        let name = if is_member && !self.text.starts_with("this->") { last.into() } else { format!("local_{last}") };
        let head = match language {
            Language::C => c_type(ctx, self.ty, 0)?,
            Language::Cxx => "auto ".into(),
            Language::Rust => "let ".into(),
        };
        Some(format!("{head}{name} = {};", self.text))
    }
}

/// A type as it stands before a name in C.
fn c_type(ctx: &Context, ty: Md, depth: usize) -> Option<String> {
    let base = || ctx.md_field(ty, "baseType").map_or(Some("void ".into()), |base| c_type(ctx, base, depth + 1));
    match (tag(ctx, ty), string_field(ctx, ty, "name")) {
        _ if depth > MAX_LOADS => None,
        (POINTER, _) => Some(base()? + "*"),
        (0x26, _) if depth > 0 => Some(base()? + "const "),
        (0x13, Some(name)) => Some(format!("struct {name} ")),
        (0x17, Some(name)) => Some(format!("union {name} ")),
        (0x04, Some(name)) => Some(format!("enum {name} ")),
        (_, Some(name)) => Some(name + " "),
        (other, None) if ALIASES.contains(&other) => base(),
        _ => None,
    }
}

impl Speaker<'_> {
    /// What the load or store `access` touches.
    pub fn lvalue(&self, access: Inst) -> Option<Lvalue> {
        let is_plain = matches!(self.func.op(access), Op::Load(_) | Op::Store(_));
        let scope = self.own_frame(access).map(|frame| frame.subprogram);
        self.pointee(*self.func.operands(access).last().filter(|_| is_plain)?, scope, MAX_LOADS)
    }

    /// `scope` is the function of the source whose variables the reader has in view.
    fn pointee(&self, pointer: Value, scope: Option<Md>, loads_left: usize) -> Option<Lvalue> {
        let (ctx, func) = (self.sources.ctx, self.func);
        let step = |&(pointer, total): &(Value, i64)| {
            constant_gep_offset(ctx, func, pointer).and_then(|(base, offset)| Some((base, total.checked_add(offset)?)))
        };
        let bases: Vec<(Value, i64)> = std::iter::successors(Some((pointer, 0)), step).take(MAX_CHAIN).collect();
        // The first pointer of the chain is the likeliest to be the user's own.
        let (first, offset) = *bases.last()?;
        let named = bases.into_iter().rev().find_map(|(base, offset)| {
            let offset_bits = u64::try_from(offset).ok()?.checked_mul(8)?;
            let objects = self.objects(base, scope, loads_left).into_iter();
            // A variable of an incomplete type names no member, where another for the same pointer may.
            objects.filter_map(|it| it.descend(ctx, offset_bits)).min_by_key(|it| it.private.as_deref() == Some(""))
        });
        named.or_else(|| {
            let (gep, Op::Gep(_)) = func.def(first).filter(|_| offset == 0)? else { return None };
            let first = self.pointee(func.operand(gep, 0), scope, loads_left.checked_sub(1)?)?;
            let array = first.text.strip_suffix("[0]").or(first.text.strip_prefix('*'))?;
            Some(Lvalue { text: format!("{array}[...]"), ..first })
        })
    }

    /// The ways to name what `base` points to, with those that hold in `scope` first.
    fn objects(&self, base: Value, scope: Option<Md>, loads_left: usize) -> Vec<Lvalue> {
        let ctx = self.sources.ctx;
        let named = |node| {
            Some(Lvalue {
                text: string_field(ctx, node, "name")?,
                private: None,
                ty: ctx.md_field(node, "type")?,
                joint: ".",
            })
        };
        if let Some(global) = ctx.as_global(base) {
            let attached = ctx.attachments(ctx.global(global).metadata).iter().find(|entry| entry.0 == MdKind::DBG);
            return attached.and_then(|it| named(ctx.md_field(it.1, "var")?)).into_iter().collect();
        }
        let mut own: Vec<&Variable> = self.variables(base).iter().filter(|it| !is_in_library(ctx, it.node)).collect();
        if own.is_empty() {
            let loaded =
                || self.pointee(self.func.as_load(base.as_inst()?)?.pointer, scope, loads_left.checked_sub(1)?);
            return loaded().and_then(|it| it.follow(ctx, self.language())).into_iter().collect();
        }
        own.sort_by_key(|it| subprogram_of(ctx, it.node) != scope);
        let object =
            |it: &Variable| if it.is_address { named(it.node) } else { named(it.node)?.follow(ctx, self.language()) };
        own.into_iter().filter_map(object).collect()
    }
}
