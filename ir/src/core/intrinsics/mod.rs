//! The generic intrinsics: their signatures, their attributes and the types that are mangled into their names.
//!
//! The facts are in `table.txt`. Of a target's intrinsics, [`targets`] knows only the attributes.

mod attributes;
mod targets;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::attributes::parse_attrs;
pub(crate) use self::targets::target_attrs;
use crate::{
    Attr, AttrList, AttrListData, Context, FloatKind, FunctionDecl, Global, GlobalData, GlobalKind, Intrinsic, Type,
    TypeKind,
};

/// The first component of the names of targets' intrinsics.
const TARGETS: &str = "aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc r600 riscv s390 spv ve wasm x86 xcore";

/// One intrinsic of the table.
#[derive(Clone, Copy)]
pub(crate) struct Generic {
    /// The name without `llvm.` and without mangled types.
    pub stem: &'static str,
    function_attrs: &'static str,
    /// The result and the parameters, separated by `|`.
    signature: &'static str,
}

static TABLE: LazyLock<FxHashMap<&[u8], Generic>> = LazyLock::new(|| {
    let mut table = FxHashMap::with_capacity_and_hasher(600, Default::default());
    let (mut function_attrs, mut signature) = ("", "");
    for mut line in include_str!("table.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            function_attrs = heading.trim_end_matches(']');
            continue;
        }
        if let Some(row) = line.split_once('=') {
            (signature, line) = row;
        }
        let entry = |stem: &'static str| (stem.as_bytes(), Generic { stem, function_attrs, signature });
        table.extend(line.split_ascii_whitespace().map(entry));
    }
    table
});

/// Whether `name` is that of a target's intrinsic, such as `llvm.x86.sse2.pause`.
pub(crate) fn is_target_specific(name: &[u8]) -> bool {
    let target = name.strip_prefix(b"llvm.").and_then(|rest| rest.split(|&byte| byte == b'.').next());
    TARGETS.split(' ').any(|known| Some(known.as_bytes()) == target)
}

impl Generic {
    /// The intrinsic that a function with this name is: the one with the longest matching stem.
    pub fn find(name: &[u8]) -> Option<Self> {
        let full = name.strip_prefix(b"llvm.")?;
        let mut stem = full;
        loop {
            if let Some(generic) = TABLE.get(stem) {
                let is_overloaded = generic.slots().any(|(pattern, _)| is_overloaded(pattern));
                return Some(*generic).filter(|_| is_overloaded || stem.len() == full.len());
            }
            stem = &stem[..memchr::memrchr(b'.', stem)?];
        }
    }

    /// The type pattern and the attributes of the result, and then of each parameter.
    fn slots(self) -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
        self.signature.split('|').map(str::trim).map(|slot| match slot.starts_with('{') {
            true => (slot, ""),
            false => slot.split_once(' ').unwrap_or((slot, "")),
        })
    }

    /// The full name of this intrinsic when it has the function type `signature`; `None` if it cannot have it.
    #[doc(hidden)]
    pub fn mangled_name(self, ctx: &Context, signature: Type) -> Option<Vec<u8>> {
        let signature = ctx.function_type(signature)?;
        let mut patterns: SmallVec<[&str; 8]> = self.slots().map(|slot| slot.0).collect();
        let variadic = patterns.last() == Some(&"...");
        patterns.truncate(patterns.len() - usize::from(variadic));
        if variadic != signature.variadic || patterns.len() != signature.params.len() + 1 {
            return None;
        }
        let mut pairs: SmallVec<[(&str, Type); 8]> = SmallVec::new();
        for (pattern, &ty) in patterns.into_iter().zip([&signature.result].into_iter().chain(&signature.params)) {
            let Some(members) = pattern.strip_prefix('{') else {
                pairs.push((pattern, ty));
                continue;
            };
            let members = members.trim_end_matches('}').split(' ');
            let TypeKind::Struct(body) = ctx.type_kind(ty) else { return None };
            if body.packed || body.fields.len() != members.clone().count() {
                return None;
            }
            pairs.extend(members.zip(body.fields.iter().copied()));
        }
        let overloads: SmallVec<[Type; 4]> =
            pairs.iter().filter(|(pattern, _)| is_overloaded(pattern)).map(|&(_, ty)| ty).collect();
        if !pairs.iter().all(|&(pattern, ty)| fits(ctx, pattern, ty, &overloads)) {
            return None;
        }
        let mut name = format!("llvm.{}", self.stem).into_bytes();
        for ty in overloads {
            name.push(b'.');
            mangle(ctx, ty, &mut name);
        }
        Some(name)
    }

    /// The attributes of a declaration whose `signature` fits.
    pub fn attrs(self, ctx: &Context, signature: Type) -> AttrList {
        let function = parse_attrs(ctx, &self.function_attrs.replace("plain", "nocallback nofree nosync nounwind"));
        let mut sets = self.slots().map(|slot| parse_attrs(ctx, slot.1));
        let mut result = sets.next().unwrap_or_default();
        // The table states a result's range in one width, for all.
        if let [Attr::Range(low, high)] = *ctx.attrs(result).attrs() {
            let ty = ctx.scalar_type(ctx.function_type(signature).expect("the signature fits").result);
            let resize = |bound| ctx.int(ty, ctx.as_i64(bound).expect("the table's bounds are small").into());
            result = ctx.intern_attrs(vec![Attr::Range(resize(low), resize(high))]);
        }
        ctx.intern_attr_list(AttrListData { function, result, params: sets.collect() })
    }
}

fn is_overloaded(pattern: &str) -> bool {
    let first = pattern.trim_start_matches('{').split(' ').next();
    matches!(first, Some("any" | "int" | "fp" | "vec" | "anyptr")) || pattern.starts_with("ptrs$")
}

/// Whether `ty` fits one of the table's patterns, given the overloaded types.
fn fits(ctx: &Context, pattern: &str, ty: Type, overloads: &[Type]) -> bool {
    let scalar = ctx.scalar_type(ty);
    if let Some((relation, rest)) = pattern.split_once('$') {
        let (number, lane) = rest.split_once(':').unwrap_or((rest, ""));
        let other = overloads[number.parse::<usize>().expect("the table is well formed")];
        let same_shape = ctx.shaped_like(other, scalar) == ty;
        return match (relation, ctx.type_kind(other)) {
            ("", _) => ty == other,
            ("elem", _) => ctx.is_vector(other) && ty == ctx.scalar_type(other),
            ("lanes", _) => same_shape && fits(ctx, lane, scalar, overloads),
            ("ptrs", _) => same_shape && ctx.is_pointer(scalar),
            (part, &TypeKind::Vector { element, lanes, scalable }) => {
                let parts: u32 = part["part".len()..].parse().expect("the table is well formed");
                lanes % parts == 0 && *ctx.type_kind(ty) == TypeKind::Vector { element, lanes: lanes / parts, scalable }
            }
            _ => false,
        };
    }
    match pattern {
        "any" => true,
        "int" => ctx.int_bits(scalar).is_some(),
        "fp" => matches!(ctx.type_kind(scalar), TypeKind::Float(_)),
        "vec" => ctx.is_vector(ty),
        "anyptr" => ctx.is_pointer(ty),
        "ptr" => ty == Type::PTR,
        "void" => ty == Type::VOID,
        "token" => ty == Type::TOKEN,
        "metadata" => ty == Type::METADATA,
        "double" => ty == Type::DOUBLE,
        _ => ctx.int_bits(ty) == Some(pattern[1..].parse().expect("the table is well formed")),
    }
}

/// Appends the spelling that `ty` has in the name of an intrinsic.
fn mangle(ctx: &Context, ty: Type, name: &mut Vec<u8>) {
    let start = match ctx.type_kind(ty) {
        TypeKind::Int { bits } => format!("i{bits}"),
        TypeKind::Float(FloatKind::BFloat) => "bf16".into(),
        TypeKind::Float(FloatKind::PpcFp128) => "ppcf128".into(),
        TypeKind::Float(kind) => format!("f{}", kind.bits()),
        TypeKind::Pointer { address_space } => format!("p{address_space}"),
        TypeKind::Vector { lanes, scalable, .. } => format!("{}v{lanes}", if *scalable { "nx" } else { "" }),
        TypeKind::Array { length, .. } => format!("a{length}"),
        TypeKind::Struct(_) => "sl_".into(),
        TypeKind::Function(_) => "f_".into(),
        TypeKind::Metadata => "Metadata".into(),
        TypeKind::X86Amx => "x86amx".into(),
        TypeKind::Void | TypeKind::Label | TypeKind::Token => "isVoid".into(),
        TypeKind::Named { name: struct_name, .. } => {
            return name.extend([b"s_", ctx.symbol(*struct_name), b"s"].concat());
        }
        TypeKind::Target { name: target_name, types, ints } => {
            name.extend([b"t", ctx.symbol(*target_name)].concat());
            for &parameter in types {
                name.push(b'_');
                mangle(ctx, parameter, name);
            }
            name.extend(ints.iter().flat_map(|int| format!("_{int}").into_bytes()));
            return name.push(b't');
        }
    };
    name.extend(start.bytes());
    ctx.subtypes(ty).for_each(|subtype| mangle(ctx, subtype, name));
    name.extend_from_slice(match ctx.type_kind(ty) {
        TypeKind::Struct(_) => b"s",
        TypeKind::Function(signature) if signature.variadic => b"varargf",
        TypeKind::Function(_) => b"f",
        _ => b"",
    });
}

impl Context {
    /// The declaration of the intrinsic with this full name and function type, added if the module lacks it.
    #[doc(hidden)]
    pub fn declare_intrinsic(&self, name: &str, signature: Type) -> Global {
        self.global_or_insert(name.as_bytes(), |_| self.intrinsic_declaration(name.as_bytes(), signature))
    }

    /// A declaration of the intrinsic with this full name, with the attributes of our tables.
    pub(crate) fn intrinsic_declaration(&self, name: &[u8], signature: Type) -> GlobalData {
        let generic = Generic::find(name).filter(|generic| generic.mangled_name(self, signature).is_some());
        let decl = FunctionDecl {
            attrs: match generic {
                Some(generic) => generic.attrs(self, signature),
                None => target_attrs(self, name, signature).unwrap_or(AttrList::EMPTY),
            },
            intrinsic: generic.and_then(|_| Intrinsic::from_name(name)),
            ..FunctionDecl::default()
        };
        let mut data = GlobalData::new(self.intern_symbol(name), signature, GlobalKind::Function(decl));
        data.address_space = self.data_layout().program_address_space();
        data
    }
}
