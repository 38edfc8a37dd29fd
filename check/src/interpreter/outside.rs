//! What the interpreter asks of the world, when it runs one function and not a whole program.

use std::ops::Range;

use memopt_ir::{FloatKind, Type, TypeKind};

use super::Machine;
use crate::memory::bytes::{Byte, Kind};
use crate::memory::{Filling, Life, ObjectId, SharedId, Site};
use crate::values::{Number, Provenance, Result, Scalar, Source, Val, key, unsupported};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Sort {
    Integer(u32),
    Float(FloatKind),
    Pointer(u32),
}

impl Sort {
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Integer(width) | Self::Pointer(width) => width,
            Self::Float(kind) => kind.bits(),
        }
    }
}

/// What attributes or metadata say of a value. One that the world makes keeps to it.
#[derive(Clone, Default)]
pub(crate) struct Bounds {
    /// Each from its first number up to its second.
    pub ranges: Vec<(Number, Number)>,
    pub is_nonnull: bool,
    pub is_noundef: bool,
    pub align: u64,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    pub excluded_classes: u64,
    /// It is a pointer to an object that nothing else points to.
    pub is_fresh: bool,
}

/// A value that the world has chosen.
#[derive(Clone, PartialEq, Debug)]
pub(crate) struct Choice {
    pub value: Scalar,
    /// The object, if it is a pointer to one.
    pub object: Option<SharedId>,
}

/// An object of the world.
pub(crate) struct Shared {
    pub addresses: Range<u64>,
    pub life: Life,
    /// Its name, if it is a global.
    pub global: Option<Box<[u8]>>,
}

pub(crate) trait Outside {
    /// The object of the global variable or function with this name.
    fn global(&self, name: &[u8], size: u64, align: u64) -> Result<SharedId>;
    fn shared(&self, id: SharedId) -> Shared;
    /// The value that `key` names. `label` describes it to the user.
    fn choose(&self, key: u64, label: &dyn Fn() -> String, sort: Sort, bounds: &Bounds) -> Result<Choice>;
    /// Has the world choose what is at `address`, unless it has chosen any of those bytes.
    fn prepare(&self, address: u64, sort: Sort, bounds: &Bounds) -> Result<()>;
    /// The value that the byte at `address` is a part of, and its significance there.
    fn part_at(&self, address: u64) -> Result<(Choice, u32)>;
    /// A number that depends only on `key` and the input.
    fn roll(&self, key: u64) -> u64;
    /// Whether unknown callees may also unwind, free and so on in this run.
    fn is_hostile(&self) -> bool;
}

impl<'m> Machine<'m> {
    /// What a scalar of type `ty` is.
    #[inline]
    pub(crate) fn sort(&self, ty: Type) -> Result<Sort> {
        /// Exact arithmetic on wider integers would be too slow to be of use.
        const MAX_WIDTH: u32 = 1 << 16;
        match *self.ctx.type_kind(ty) {
            TypeKind::Int { bits } if bits <= MAX_WIDTH => Ok(Sort::Integer(bits)),
            TypeKind::Float(kind) => Ok(Sort::Float(kind)),
            TypeKind::Pointer { address_space } => match self.ctx.data_layout().pointer_bits(address_space) {
                bits if bits >= self.address_bits => Ok(Sort::Pointer(bits)),
                bits => unsupported(format!("pointers of {bits} bits")),
            },
            TypeKind::Vector { element, scalable: false, .. } => self.sort(element),
            _ => unsupported(format!("the type {}", memopt_ir::text::type_text(self.ctx, ty))),
        }
    }

    /// A value of type `ty` whose scalars `make` gives, each with a number that tells it from the others.
    pub(crate) fn build(
        &mut self,
        ty: Type,
        place: u64,
        make: &mut dyn FnMut(&mut Self, Sort, u64) -> Result<Scalar>,
    ) -> Result<Val> {
        /// Larger arrays are not held in registers by any real program.
        const MAX_MEMBERS: u64 = 1 << 14;
        let ctx = self.ctx;
        match ctx.member_count(ty) {
            _ if matches!(ty, Type::VOID | Type::METADATA) => Ok(Val::NOTHING),
            _ if ty == Type::TOKEN => Ok(Scalar::ZERO.into()),
            Some(count) if count > MAX_MEMBERS => unsupported("a value this large"),
            Some(count) => {
                let member = |index| {
                    self.build(ctx.member_type(ty, index).expect("it has that member"), key((place, index)), make)
                };
                (0..count).map(member).collect::<Result<_>>().map(Val::List)
            }
            None => {
                let sort = self.sort(ty)?;
                make(self, sort, place).map(Val::Scalar)
            }
        }
    }

    /// The value of type `ty` that the world has under `key`.
    pub(crate) fn invent(&mut self, key: u64, label: &dyn Fn() -> String, ty: Type, bounds: &Bounds) -> Result<Val> {
        let outside = self.outside.expect("only a run with a world invents");
        self.build(ty, key, &mut |machine, sort, key| Ok(machine.adopt(outside.choose(key, label, sort, bounds)?)))
    }

    fn adopt(&mut self, Choice { value, object }: Choice) -> Scalar {
        let provenance = object.map_or(Provenance::NONE, |shared| {
            let id = self.shared_object(shared, Site::Input);
            self.memory.objects[id].root
        });
        value.with_provenance(provenance)
    }

    pub(crate) fn shared_object(&mut self, shared: SharedId, site: Site) -> ObjectId {
        if let Some(&id) = self.memory.by_shared.get(&shared) {
            return id;
        }
        let Shared { addresses, life, global } =
            self.outside.expect("only a run with a world shares objects").shared(shared);
        // The other run may have been the first to name a global.
        if site == Site::Input
            && let Some(Ok(id)) =
                global.and_then(|name| self.ctx.find_global(&name)).map(|global| self.global_object(global))
        {
            return id;
        }
        let id = self.memory.place(site, addresses, 1, Filling::Input);
        self.memory.objects[id].shared = Some(shared);
        self.memory.by_shared.insert(shared, id);
        if life == Life::Ended {
            self.memory.end_life(id);
        }
        id
    }

    /// `byte`, with a value if it is still the input's.
    #[inline]
    pub(crate) fn settle(&mut self, byte: Byte) -> Result<Byte> {
        let (Kind::Input, Some(outside), Source(address)) = (byte.kind, self.outside, byte.source) else {
            return Ok(byte);
        };
        let (choice, significance) = outside.part_at(address.into())?;
        Ok(Byte { epoch: byte.epoch, ..Byte::part_of(&self.adopt(choice), significance) })
    }
}
