//! Memory: objects that hold bytes, and the rules that every access has to keep.

pub(crate) mod bytes;
mod metadata;
pub(crate) mod promises;

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use memopt_ir::{Attachments, Const, Context, Global, Inst, Value};
use rustc_hash::FxHashMap;

use self::bytes::{Byte, Kind};
use self::metadata::History;
use self::promises::{Activation, Tag};
use crate::values::{Provenance, Result, Scalar, undefined, unsupported};

/// Bytes are stored in pages of this size, each made when it is first written.
const PAGE_BYTES: u64 = 64;
/// The largest object. An allocation of more fails.
pub(crate) const MAX_OBJECT_BYTES: u64 = 1 << 28;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(u32);
entity_impl!(ObjectId, "object");

/// An object that both runs of a refinement check have, at one address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SharedId(u32);
entity_impl!(SharedId, "shared");

/// What made an object.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Site {
    Global(Global),
    /// An `alloca` or a `byval` argument, of the activation with this serial number.
    Stack(Global, Value, u32),
    Heap(Global, Inst),
    /// The caller or an unknown callee.
    Input,
    /// The runtime: `errno`, variable arguments, an exception.
    Runtime,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Life {
    Alive,
    /// A slot outside its lifetime markers.
    Dormant,
    Ended,
}

/// What the bytes of an object are until they are written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Filling {
    Undef,
    Zero,
    Poison,
    /// Whatever the input has at their addresses.
    Input,
}

pub(crate) struct Object {
    pub site: Site,
    pub base: u64,
    pub size: u64,
    pub align: u64,
    pub life: Life,
    pub is_constant: bool,
    /// Without one, the program cannot predict the object's address.
    pub shared: Option<SharedId>,
    /// The provenance that all others of it are derived from.
    pub root: Provenance,
    /// The initializer of a global, until it is first needed.
    pub initializer: Option<Const>,
    pub filling: Filling,
    pages: Vec<Option<Box<[Byte]>>>,
    /// Counts the writes, so that a comparison can skip an object that has not changed.
    pub version: u32,
    /// How many times a slot's lifetime has started.
    pub lives: u32,
    /// The addresses that the run has accessed, or has claimed to be in bounds.
    pub reach: Option<Range<u64>>,
    /// Whether a `dereferenceable` has promised it, which optimizers take to hold for the whole call.
    pub is_pinned: bool,
    /// The `noalias` and `initializes` arguments that point into it, while their functions run.
    pub watchers: Vec<Provenance>,
}

impl Object {
    pub fn end(&self) -> u64 {
        self.base + self.size
    }

    /// The byte at `address`, which lies in the object.
    #[inline]
    pub fn byte(&self, address: u64) -> Byte {
        let offset = address - self.base;
        match self.pages.get((offset / PAGE_BYTES) as usize) {
            Some(Some(page)) => page[(offset % PAGE_BYTES) as usize],
            _ => Byte::filled(self.filling, address),
        }
    }

    #[inline]
    pub fn set(&mut self, address: u64, byte: Byte) {
        let offset = address - self.base;
        let index = (offset / PAGE_BYTES) as usize;
        if self.pages.len() <= index {
            self.pages.resize(index + 1, None);
        }
        let (start, end, filling) = (address - offset % PAGE_BYTES, self.end(), self.filling);
        let page = self.pages[index]
            .get_or_insert_with(|| (start..end.min(start + PAGE_BYTES)).map(|at| Byte::filled(filling, at)).collect());
        page[(offset % PAGE_BYTES) as usize] = byte;
        self.version = self.version.wrapping_add(1);
    }

    /// The addresses that may hold something other than the filling.
    pub fn stored(&self) -> impl Iterator<Item = u64> + '_ {
        let pages = self.pages.iter().zip(0..).filter_map(|(page, index)| Some((page.as_ref()?, index * PAGE_BYTES)));
        pages.flat_map(|(page, start)| self.base + start..self.base + start + page.len() as u64)
    }

    pub fn refill(&mut self, filling: Filling) {
        (self.pages, self.filling, self.version) = (Vec::new(), filling, self.version.wrapping_add(1));
    }

    #[inline]
    pub fn extend_reach(&mut self, range: Range<u64>) {
        self.reach =
            Some(self.reach.take().map_or(range.clone(), |old| old.start.min(range.start)..old.end.max(range.end)));
    }
}

/// One access, before it is checked.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub length: u64,
    pub align: u64,
    pub is_write: bool,
    /// The metadata of the instruction.
    pub tags: Attachments,
    /// It is a load that an optimizer may have moved to where it is not used. It does not count against `noalias`, and
    /// gives poison where another attribute forbids it.
    pub may_be_speculated: bool,
}

impl Request {
    pub fn read(length: u64) -> Self {
        Self { length, align: 1, is_write: false, tags: Attachments::EMPTY, may_be_speculated: false }
    }

    pub fn write(length: u64) -> Self {
        Self { is_write: true, ..Self::read(length) }
    }

    #[must_use]
    pub fn with_tags(self, tags: Attachments) -> Self {
        Self { tags, ..self }
    }
}

/// How much is made of `!tbaa` and `!invariant.load`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strictness {
    /// Nothing of types, as in a real program, where storage changes its type.
    Program,
    /// What is certainly undefined.
    Certain,
    /// All that an optimizer might rely on.
    Possible,
}

pub(crate) struct Memory {
    pub objects: PrimaryMap<ObjectId, Object>,
    tags: Vec<Tag>,
    by_address: BTreeMap<u64, ObjectId>,
    pub by_shared: FxHashMap<SharedId, ObjectId>,
    next_address: u64,
    address_limit: u64,
    /// The running calls, outermost first.
    activations: Vec<Activation>,
    /// The places among those of the ones that restrict what may be accessed.
    restricted: Vec<usize>,
    serials: u32,
    /// For each address in a pool, the provenance with which an allocator last returned it.
    handed_out: FxHashMap<u64, Provenance>,
    history: History,
    strictness: Strictness,
    /// Counts the releases, from 1. Each write of the program stamps its bytes with this.
    pub epoch: u16,
}

impl Memory {
    /// Memory whose own objects have addresses in `addresses`.
    pub fn new(addresses: Range<u64>, strictness: Strictness) -> Self {
        Self {
            objects: PrimaryMap::new(),
            tags: vec![Tag::root(ObjectId(0)), Tag::root(ObjectId(0))],
            by_address: BTreeMap::new(),
            by_shared: FxHashMap::default(),
            next_address: addresses.start,
            address_limit: addresses.end,
            activations: Vec::new(),
            restricted: Vec::new(),
            serials: 0,
            handed_out: FxHashMap::default(),
            history: History::default(),
            strictness,
            epoch: 1,
        }
    }

    /// A new object. It is aligned no more than it asks, so that a claim of more alignment is caught.
    pub fn allocate(&mut self, site: Site, size: u64, align: u64, filling: Filling) -> Result<ObjectId> {
        /// A pointer that has run a little past one object does not land in the next.
        const GAP: u64 = 32;
        let base = (self.next_address + GAP).next_multiple_of(2 * align) + align;
        if size > MAX_OBJECT_BYTES || base + size > self.address_limit {
            return unsupported("this much memory");
        }
        self.next_address = base + size;
        Ok(self.place(site, base..base + size, align, filling))
    }

    pub fn place(&mut self, site: Site, addresses: Range<u64>, align: u64, filling: Filling) -> ObjectId {
        let (id, root) = (self.objects.next_key(), Provenance(self.tags.len() as u32));
        self.tags.push(Tag::root(id));
        self.by_address.entry(addresses.start).or_insert(id);
        self.objects.push(Object {
            site,
            base: addresses.start,
            size: addresses.end - addresses.start,
            align,
            life: Life::Alive,
            is_constant: false,
            shared: None,
            root,
            initializer: None,
            filling,
            pages: Vec::new(),
            version: 0,
            lives: 0,
            reach: None,
            is_pinned: false,
            watchers: Vec::new(),
        })
    }

    /// A pointer to the start of an object.
    pub fn start_of(&self, id: ObjectId) -> Scalar {
        Scalar::pointer(self.objects[id].base, self.objects[id].root)
    }

    /// The object that `provenance` is for.
    #[inline]
    pub fn owner(&self, provenance: Provenance) -> Option<ObjectId> {
        provenance.names_object().then(|| self.tags[provenance.0 as usize].object)
    }

    /// The object that `pointer` may access.
    #[inline]
    pub fn object_of(&self, pointer: &Scalar) -> Option<ObjectId> {
        if pointer.provenance == Provenance::ANY {
            self.object_at(pointer.bits.low())
        } else {
            self.owner(pointer.provenance)
        }
    }

    /// The object that has not ended and that `address` is in, or just past.
    pub fn object_at(&self, address: u64) -> Option<ObjectId> {
        let (_, &id) = self.by_address.range(..=address).next_back()?;
        (address <= self.objects[id].end()).then_some(id)
    }

    pub fn end_life(&mut self, id: ObjectId) {
        let object = &mut self.objects[id];
        object.life = Life::Ended;
        object.refill(Filling::Poison);
        if self.by_address.get(&object.base) == Some(&id) {
            self.by_address.remove(&object.base);
        }
    }

    /// Starts a slot's lifetime, or ends it for now.
    pub fn set_lifetime(&mut self, id: ObjectId, life: Life) {
        self.objects[id].life = life;
        self.objects[id].lives += u32::from(life == Life::Alive);
        self.objects[id].refill(if life == Life::Alive { Filling::Undef } else { Filling::Poison });
        self.history.forget(self.objects[id].base..self.objects[id].end());
    }

    /// Checks an access to `id`, the object of `pointer`, against every rule, and notes it for the later ones.
    #[inline]
    pub fn check(&mut self, ctx: &Context, id: ObjectId, pointer: &Scalar, request: Request) -> Result<()> {
        let (object, address) = (&mut self.objects[id], pointer.bits.low());
        let verb = if request.is_write { "write" } else { "read" };
        if object.life == Life::Ended {
            return undefined(format!("{verb} of an object whose life has ended"));
        } else if address < object.base || address.saturating_add(request.length) > object.end() {
            let (offset, size) = (address.wrapping_sub(object.base) as i64, object.size);
            return undefined(format!(
                "{verb} of {} bytes at offset {offset} of an object of {size} bytes",
                request.length
            ));
        } else if address % request.align != 0 {
            return undefined(format!("{verb} at an address that is not aligned to {} bytes", request.align));
        } else if request.is_write && object.is_constant {
            return undefined("write to constant memory");
        } else if request.is_write && object.life == Life::Dormant {
            return undefined("write to a slot outside its lifetime");
        }
        let range = address..address + request.length;
        object.extend_reach(range.clone());
        if !request.may_be_speculated {
            self.check_promises(id, pointer.provenance, &range, request.is_write)?;
            self.note_access(id, pointer.provenance, &range, request.is_write);
        }
        if request.tags != Attachments::EMPTY || request.is_write && self.history.has_invariants() {
            self.check_metadata(ctx, id, &range, request)?;
        }
        Ok(())
    }

    /// Stores a byte for the program, after [`Memory::check`].
    #[inline]
    pub fn store(&mut self, id: ObjectId, address: u64, byte: Byte) {
        self.objects[id].set(address, Byte { epoch: self.epoch, ..byte });
    }

    /// The byte that a read through `provenance` gives, after [`Memory::check`].
    #[inline]
    pub fn fetch(&self, id: ObjectId, provenance: Provenance, address: u64) -> Byte {
        let object = &self.objects[id];
        if !object.watchers.is_empty() && self.is_hidden(provenance, address) {
            return Byte { kind: Kind::Poison, ..Byte::default() };
        }
        object.byte(address)
    }
}
