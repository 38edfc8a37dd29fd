//! The world of one input: the objects and values that have been chosen so far. Both runs of a check see the same.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::{Input, Pool, Temper, Wish, values};
use crate::interpreter::outside::{Bounds, Choice, Outside, Shared, Sort};
use crate::memory::{Life, SharedId};
use crate::values::{Number, Random, Result, Scalar, Source, integer, key, unsupported};

/// The world's objects lie here. The addresses fit in 32 bits, and below those of a run's own objects.
const ADDRESSES: Range<u64> = 0x1000_0000..0x5000_0000;
/// The offsets from its anchor that an object has. Real code reaches fields before a pointer too.
const EXTENT: Range<i64> = -256..32_512;

pub(crate) struct Object {
    key: u64,
    name: String,
    global: Option<Box<[u8]>>,
    /// The address that the first pointer to it has.
    pub anchor: u64,
    addresses: Range<u64>,
    life: Life,
    /// Whether the world keeps no pointer to it.
    pub is_private: bool,
}

/// A choice that has been made.
pub(crate) struct Record {
    pub key: u64,
    pub sort: Sort,
    pub choice: Choice,
    /// The address that it is at, or else what it is.
    place: std::result::Result<u64, String>,
}

#[derive(Default)]
pub(crate) struct State {
    pub objects: PrimaryMap<SharedId, Object>,
    by_key: FxHashMap<u64, SharedId>,
    by_address: BTreeMap<u64, SharedId>,
    used: u64,
    pub records: Vec<Record>,
    chosen: FxHashMap<u64, usize>,
    /// For each byte of memory that has been chosen, its record and its significance there.
    parts: FxHashMap<u64, (usize, u32)>,
    integers: Vec<Number>,
}

pub(crate) struct World<'a> {
    pub input: &'a Input,
    pool: &'a Pool,
    is_big_endian: bool,
    pub state: RefCell<State>,
}

impl State {
    fn add(&mut self, key: u64, name: String, extent: Range<i64>, align: u64) -> Result<SharedId> {
        let anchor = match align {
            0 => 0,
            _ => (ADDRESSES.start + self.used + EXTENT.start.unsigned_abs() + 64).next_multiple_of(align),
        };
        let addresses = anchor.wrapping_add_signed(extent.start)..anchor.wrapping_add_signed(extent.end);
        if addresses.end > ADDRESSES.end {
            return unsupported("this many objects");
        }
        // An object takes the same room however it is cut down, so that the others keep their addresses.
        self.used = self.used.max((anchor + extent.end.max(EXTENT.end) as u64).saturating_sub(ADDRESSES.start));
        let id = self.objects.push(Object {
            key,
            name,
            global: None,
            anchor,
            addresses: addresses.clone(),
            life: Life::Alive,
            is_private: false,
        });
        self.by_key.insert(key, id);
        self.by_address.insert(addresses.start, id);
        Ok(id)
    }

    /// An object that has been freed, and whose addresses `id` has now.
    fn add_twin(&mut self, id: SharedId, key: u64) -> SharedId {
        let Object { anchor, ref addresses, ref name, .. } = self.objects[id];
        let (addresses, name) = (addresses.clone(), format!("a freed object at {name}"));
        self.objects.push(Object { key, name, global: None, anchor, addresses, life: Life::Ended, is_private: true })
    }

    /// The object that `address` is in.
    fn locate(&self, address: u64) -> (&Object, i64) {
        let (_, &id) = self.by_address.range(..=address).next_back().expect("the address is in an object of the world");
        (&self.objects[id], address.wrapping_sub(self.objects[id].anchor) as i64)
    }

    /// The wish for a pointer into `object`, at `address`.
    pub fn wish_for(&self, object: SharedId, address: u64, is_twin: bool) -> Wish {
        let (key, offset) = (self.objects[object].key, address.wrapping_sub(self.objects[object].anchor) as i64);
        if is_twin { Wish::Twin(key, offset) } else { Wish::Into(key, offset) }
    }

    /// The key of `object`, and `addresses` as offsets from its anchor.
    pub fn extent_of(&self, object: SharedId, addresses: Range<u64>) -> (u64, Range<i64>) {
        let object = &self.objects[object];
        let offset = |address: u64| address.wrapping_sub(object.anchor) as i64;
        (object.key, offset(addresses.start)..offset(addresses.end))
    }

    pub fn name_address(&self, object: SharedId, address: u64) -> String {
        match address.wrapping_sub(self.objects[object].anchor) as i64 {
            0 => self.objects[object].name.clone(),
            offset => format!("{}{offset:+}", self.objects[object].name),
        }
    }
}

impl<'a> World<'a> {
    pub fn new(input: &'a Input, pool: &'a Pool, is_big_endian: bool) -> Self {
        Self { input, pool, is_big_endian, state: RefCell::default() }
    }

    fn input_object(&self, state: &mut State, key: u64, align: u64) -> Result<SharedId> {
        match state.by_key.get(&key) {
            Some(&id) => Ok(id),
            None => state.add(
                key,
                format!("object{}", state.objects.len()),
                self.input.extents.get(&key).cloned().unwrap_or(EXTENT),
                align.max(256),
            ),
        }
    }

    /// The address of bytes that nothing has chosen yet, for an unknown callee to write.
    pub fn fresh_bytes(&self, key: u64) -> Result<u64> {
        let state = &mut *self.state.borrow_mut();
        let id = self.input_object(state, key, 1)?;
        (state.objects[id].is_private, state.objects[id].name) = (true, format!("written{}", state.objects.len()));
        Ok(state.objects[id].anchor)
    }

    fn pointer(
        &self,
        state: &mut State,
        key: u64,
        bounds: &Bounds,
        wish: Option<&Wish>,
        random: &mut Random,
    ) -> Result<Choice> {
        let temper = self.input.temper;
        let may_be_null = !bounds.is_nonnull && bounds.dereferenceable == 0;
        let others: Vec<SharedId> = match temper {
            Temper::Calm => Vec::new(),
            _ => state
                .objects
                .iter()
                .take(16)
                .filter(|(_, object)| {
                    !object.is_private
                        && object.life == Life::Alive
                        && object.addresses.end > object.anchor + 1
                        && object.anchor > 0
                })
                .map(|(id, _)| id)
                .collect(),
        };
        let step = bounds.align.max(if temper == Temper::Wild { 1 } else { 4 }) as i64;
        let (object, offset) = match wish {
            Some(&Wish::Bits(bits)) => return Ok(Choice { value: Scalar::new(bits), object: None }),
            None if may_be_null && random.one_in(if temper == Temper::Calm { 24 } else { 8 }) => {
                return Ok(Choice { value: Scalar::ZERO, object: None });
            }
            _ if bounds.is_fresh => {
                let id = self.input_object(state, key, bounds.align)?;
                state.objects[id].is_private = true;
                (id, 0)
            }
            Some(&Wish::Into(other, offset)) if let Some(&id) = state.by_key.get(&other) => (id, offset),
            Some(&Wish::Twin(other, offset)) if let Some(&id) = state.by_key.get(&other) => {
                (state.add_twin(id, key), offset)
            }
            None if temper == Temper::Wild
                && random.one_in(8)
                && let Some(&id) = random.pick(&others) =>
            {
                (state.add_twin(id, key), 0)
            }
            None if random.below(5) < 2
                && let Some(&id) = random.pick(&others) =>
            {
                (id, [0, 0, 0, 1, 2, -1][random.below(6)] * step)
            }
            None if temper == Temper::Wild => match (self.input_object(state, key, bounds.align)?, random.below(8)) {
                (id, 0) if bounds.dereferenceable == 0 => {
                    (id, (state.objects[id].addresses.end - state.objects[id].anchor) as i64)
                }
                (id, 1..4) => (id, (step << random.below(5)).min(128).max(step)),
                (id, _) => (id, 0),
            },
            _ => (self.input_object(state, key, bounds.align)?, 0),
        };
        Ok(Choice {
            value: Scalar::new(state.objects[object].anchor.wrapping_add_signed(offset)),
            object: Some(object),
        })
    }

    fn decide(
        &self,
        state: &mut State,
        choice_key: u64,
        sort: Sort,
        bounds: &Bounds,
        place: std::result::Result<u64, String>,
    ) -> Result<usize> {
        let (temper, wish, width) = (self.input.temper, self.input.wishes.get(&choice_key), sort.width());
        let seed = self
            .input
            .reseeds
            .iter()
            .rev()
            .find(|reseed| reseed.0 <= state.records.len())
            .map_or(self.input.seed, |reseed| reseed.1);
        let random = &mut Random(key((seed, choice_key)));
        let may_be_missing =
            temper == Temper::Wild && wish.is_none() && !bounds.is_noundef && bounds.dereferenceable == 0;
        let number = |bits| Choice { value: Scalar::new(bits), object: None };
        let mut choice = match (sort, wish) {
            (_, Some(Wish::Poison)) => Choice { value: Scalar::POISON, object: None },
            (_, Some(Wish::Undef)) => Choice { value: Scalar::undef(width), object: None },
            _ if may_be_missing && random.one_in(8) => Choice { value: Scalar::POISON, object: None },
            _ if may_be_missing && random.one_in(10) => Choice { value: Scalar::undef(width), object: None },
            (Sort::Pointer(_), _) => self.pointer(state, choice_key, bounds, wish, random)?,
            (_, Some(&Wish::Bits(bits))) => number(Number::from(bits).wrap(width)),
            (Sort::Float(kind), _) => number(values::float(random, temper, kind, self.pool)?),
            (Sort::Integer(_), _) => {
                let bits = values::integer(random, temper, width, self.pool, &state.integers);
                let is_inside = bounds.ranges.iter().any(|(low, high)| integer::is_in_range(&bits, low, high));
                let bits = match random.pick(&bounds.ranges) {
                    Some((low, high)) if !is_inside && low != high => {
                        (low + &(&bits % &(high - low).wrap(width))).wrap(width)
                    }
                    _ => bits,
                };
                state.integers.push(bits.clone());
                number(bits)
            }
        };
        choice.value.source = Source(state.records.len() as u32 + 1);
        state.records.push(Record { key: choice_key, sort, choice, place });
        Ok(state.records.len() - 1)
    }

    /// Each choice, as a line for the user.
    pub fn describe(&self) -> Vec<String> {
        let state = &*self.state.borrow();
        let line = |record: &Record| {
            let Choice { value, object } = &record.choice;
            let shown = match (object, record.sort) {
                _ if value.is_poison() => "poison".into(),
                _ if value.has_unknown() => "undef".into(),
                (&Some(object), _) => format!("a pointer to {}", state.name_address(object, value.bits.low())),
                (_, Sort::Pointer(_)) if value.bits.is_zero() => "null".into(),
                (_, Sort::Integer(width @ 2..)) => format!("i{width} {}", value.bits.signed(width)),
                (_, Sort::Float(_)) => format!("the float with the bits {:#x}", value.bits.low_128()),
                _ => value.bits.to_string(),
            };
            match &record.place {
                Err(label) => format!("{label} = {shown}"),
                &Ok(address) => format!("{}{:+} holds {shown}", state.locate(address).0.name, state.locate(address).1),
            }
        };
        let is_cut = |object: &&Object| self.input.extents.contains_key(&object.key);
        let extent =
            |object: &Object| format!("{} has only the offsets {:?}", object.name, self.input.extents[&object.key]);
        state.records.iter().map(line).chain(state.objects.values().filter(is_cut).map(extent)).collect()
    }
}

impl Outside for World<'_> {
    fn global(&self, name: &[u8], size: u64, align: u64) -> Result<SharedId> {
        let state = &mut *self.state.borrow_mut();
        if let Some(&id) = state.by_key.get(&key(name)) {
            return Ok(id);
        }
        let shown = if name.is_empty() { "null".into() } else { format!("@{}", String::from_utf8_lossy(name)) };
        let id = state.add(key(name), shown, 0..size as i64, align)?;
        state.objects[id].global = (!name.is_empty()).then(|| name.into());
        Ok(id)
    }

    fn shared(&self, id: SharedId) -> Shared {
        let object = &self.state.borrow().objects[id];
        Shared { addresses: object.addresses.clone(), life: object.life, global: object.global.clone() }
    }

    fn choose(&self, choice_key: u64, label: &dyn Fn() -> String, sort: Sort, bounds: &Bounds) -> Result<Choice> {
        let (state, choice_key) = (&mut *self.state.borrow_mut(), key((choice_key, sort)));
        let record = match state.chosen.get(&choice_key) {
            Some(&record) => record,
            None => self.decide(state, choice_key, sort, bounds, Err(label()))?,
        };
        state.chosen.insert(choice_key, record);
        Ok(state.records[record].choice.clone())
    }

    fn prepare(&self, address: u64, sort: Sort, bounds: &Bounds) -> Result<()> {
        let (state, length) = (&mut *self.state.borrow_mut(), sort.width().div_ceil(8));
        if (address..address + u64::from(length)).any(|at| state.parts.contains_key(&at)) {
            return Ok(());
        }
        let (object, offset) = state.locate(address);
        let record = self.decide(state, key((object.key, offset, sort)), sort, bounds, Ok(address))?;
        for (at, place) in (address..).zip(0..length) {
            state.parts.insert(at, (record, if self.is_big_endian { length - 1 - place } else { place }));
        }
        Ok(())
    }

    fn part_at(&self, address: u64) -> Result<(Choice, u32)> {
        // A byte that is not loaded as a whole value is never poison by itself.
        self.prepare(address, Sort::Integer(8), &Bounds { is_noundef: true, ..Bounds::default() })?;
        let state = self.state.borrow();
        let (record, significance) = state.parts[&address];
        Ok((state.records[record].choice.clone(), significance))
    }

    fn roll(&self, rolled: u64) -> u64 {
        key((self.input.seed, rolled))
    }

    fn is_hostile(&self) -> bool {
        self.input.temper > Temper::Calm
    }
}
