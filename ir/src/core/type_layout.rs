//! Sizes, alignments and field offsets of types under the module's data layout.

use crate::{Align, Alignments, Context, Type, TypeKind};

/// Where a sized type's bits lie in memory. Sizes saturate at `u64::MAX`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layout {
    /// The bits that hold the value: 1 for `i1`, 80 for `x86_fp80`.
    pub size_bits: u64,
    /// The bytes that a store writes.
    pub store_bytes: u64,
    /// The distance between the elements of an array.
    pub alloc_bytes: u64,
    /// The ABI alignment.
    pub align: Align,
    /// The alignment that an `alloca` gets by default.
    pub preferred_align: Align,
    /// Whether the sizes are to be multiplied by `vscale`.
    pub scalable: bool,
    /// A struct's field offsets, in bytes.
    pub field_offsets: Box<[u64]>,
}

impl Layout {
    fn new(size_bits: u64, alignments: Alignments) -> Self {
        let store_bytes = size_bits.div_ceil(8);
        Self {
            size_bits,
            store_bytes,
            alloc_bytes: round_up(store_bytes, alignments.abi),
            align: alignments.abi,
            preferred_align: alignments.preferred,
            scalable: false,
            field_offsets: Box::default(),
        }
    }

    fn of_bytes(bytes: u64, alignments: Alignments) -> Self {
        let alloc_bytes = round_up(bytes, alignments.abi);
        Self { store_bytes: bytes, alloc_bytes, ..Self::new(bytes.saturating_mul(8), alignments) }
    }
}

fn round_up(bytes: u64, align: Align) -> u64 {
    bytes.checked_next_multiple_of(align.bytes()).unwrap_or(u64::MAX)
}

impl Context {
    /// The layout of `ty`, or `None` if it has no size.
    ///
    /// The recursion is as deep as the type, which the parser bounds and keeps free of cycles.
    #[inline]
    pub fn layout(&self, ty: Type) -> Option<&Layout> {
        self.layout_cell(ty).get_or_init(|| self.compute_layout(ty)).as_ref()
    }

    /// The layout of `ty`, if its size is known at compile time.
    #[inline]
    #[doc(hidden)]
    pub fn fixed_layout(&self, ty: Type) -> Option<&Layout> {
        self.layout(ty).filter(|layout| !layout.scalable)
    }

    /// The bytes that a load or store of `ty` touches, if that is known at compile time.
    #[inline]
    pub fn store_bytes(&self, ty: Type) -> Option<u64> {
        self.fixed_layout(ty).map(|layout| layout.store_bytes)
    }

    /// The bytes that an object of type `ty` occupies, if that is known at compile time.
    #[inline]
    pub fn alloc_bytes(&self, ty: Type) -> Option<u64> {
        self.fixed_layout(ty).map(|layout| layout.alloc_bytes)
    }

    /// The offset in bytes of a member of a struct, array or vector of fixed size.
    pub fn member_offset(&self, ty: Type, index: u64) -> Option<u64> {
        match *self.type_kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                self.alloc_bytes(element)?.checked_mul(index)
            }
            _ => self.fixed_layout(ty)?.field_offsets.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// The width at which offsets from a pointer, or from each lane of a vector of them, wrap.
    #[inline]
    pub fn index_bits(&self, pointer: Type) -> u32 {
        let address_space = self.address_space(pointer).or_else(|| self.address_space(self.scalar_type(pointer)));
        self.data_layout().index_bits(address_space.unwrap_or(0))
    }

    fn compute_layout(&self, ty: Type) -> Option<Layout> {
        let target = self.data_layout();
        Some(match *self.type_kind(ty) {
            TypeKind::Int { bits } => Layout::new(bits.into(), target.integer_align(bits)),
            TypeKind::Float(kind) => Layout::new(kind.bits().into(), target.float_align(kind.bits())),
            TypeKind::Pointer { address_space } => {
                Layout::new(target.pointer_bits(address_space).into(), target.pointer_align(address_space))
            }
            TypeKind::Vector { element, lanes, scalable } => {
                let bits = self.layout(element)?.size_bits * u64::from(lanes);
                Layout { scalable, ..Layout::new(bits, target.vector_align(bits)) }
            }
            TypeKind::Array { element, length } => {
                let element = self.layout(element)?;
                let alignments = Alignments { abi: element.align, preferred: element.preferred_align };
                let bytes = element.alloc_bytes.saturating_mul(length);
                Layout { scalable: element.scalable, ..Layout::of_bytes(bytes, alignments) }
            }
            TypeKind::Struct(_) | TypeKind::Named { .. } => self.struct_layout(ty)?,
            TypeKind::X86Amx => {
                let align = Align::from_bytes(64)?;
                Layout::new(8192, Alignments { abi: align, preferred: align })
            }
            // A target's type has a size that only its back end knows, so passes treat it like a scalable one.
            TypeKind::Target { .. } => Layout { scalable: true, ..self.layout(Type::PTR)?.clone() },
            TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Token | TypeKind::Function(_) => {
                return None;
            }
        })
    }

    fn struct_layout(&self, ty: Type) -> Option<Layout> {
        let body = self.struct_body(ty)?;
        let (mut end, mut widest, mut scalable) = (0, Align::ONE, false);
        let mut field_offsets = Vec::with_capacity(body.fields.len());
        for &field in &body.fields {
            let field = self.layout(field)?;
            let align = if body.packed { Align::ONE } else { field.align };
            end = round_up(end, align);
            field_offsets.push(end);
            end = end.saturating_add(field.alloc_bytes);
            widest = widest.max(align);
            scalable |= field.scalable;
        }
        let least = self.data_layout().aggregate_align();
        let abi = if body.packed { Align::ONE } else { widest.max(least.abi) };
        let alignments = Alignments { abi, preferred: widest.max(least.preferred) };
        let layout = Layout::of_bytes(round_up(end, widest), alignments);
        Some(Layout { scalable, field_offsets: field_offsets.into(), ..layout })
    }
}
