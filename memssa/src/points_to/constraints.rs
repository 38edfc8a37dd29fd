//! What a module says about its pointers, in the form that every solver reads.
//!
//! Memory is a set of *objects*, one for each global, stack slot and allocation site. An object is cut into *cells* of
//! one pointer's size, the last of which holds all the rest. A pointer's set holds *targets*: the start of a cell, or
//! anywhere in an object. A *node* is anything that has such a set: a value, a parameter, a result or a cell.
//!
//! Everything beyond the module is one object, [`Object::OUTSIDE`], whose one cell is [`Node::OUTSIDE`]. An object that
//! reaches that node has *escaped*, and [`Target::OUTSIDE`] stands for every escaped object as well. So the many
//! pointers that may be anything share one tiny set (Krogstie et al., "PIP: making Andersen's points-to analysis sound
//! and practical for incomplete C programs").

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use memopt_ir::{Context, Global, Type, Value};

/// Enough for the fields of most structs. An access at an unknown offset costs one edge for each cell.
pub(crate) const MAX_CELLS: u32 = 16;
/// What a small module can afford for an object of known size. An [`Extent`] still reaches from any cell to any other.
pub(crate) const MAX_CELLS_IF_SMALL: u32 = 127;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
        pub(crate) struct $name(u32);
        entity_impl!($name);

        impl $name {
            pub(crate) const OUTSIDE: Self = Self(0);
        }
    )*};
}
indices! {
    /// Something that holds pointers.
    Node,
    /// All the memory that one place in the program creates.
    Object,
    /// Where in an object a pointer points.
    Target,
}

/// The place in the program that creates an object.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Site {
    /// Code beyond the module. This also stands for every object that such code can reach.
    Outside,
    /// A global variable or a function.
    Global(Global),
    /// An `alloca` or a `byval` argument of this function.
    Stack(Global, Value),
    /// A call, in this function, of an allocator or of a wrapper around one.
    Heap(Global, Value),
}

/// The nodes through which pointers enter and leave a function or a call. A slot that holds no pointer has none.
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    /// A call binds only to a function of its own [type](fixed_part). Any other callee is as good as outside.
    pub(crate) ty: Type,
    pub(crate) params: Vec<Option<Node>>,
    pub(crate) result: Option<Node>,
}

/// A function type without its `...`. C calls a function that has no prototype as a variadic one:
///
/// ```llvm
/// %p = call ptr (ptr, ...) %callee(ptr @a)    ; enters `define ptr @identity(ptr %p)`
/// ```
///
/// The fixed parameters are bound either way. Any further argument escapes, and `va_arg` gives what has escaped.
pub(crate) fn fixed_part(ctx: &Context, ty: Type) -> Type {
    match ctx.function_type(ty) {
        Some(function) if function.variadic => ctx.signature(function.result, &function.params),
        _ => ty,
    }
}

/// What is known of an object's size, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Size {
    Exactly(u64),
    /// `@table = external global [0 x ptr]` has whatever size its definition gives it.
    AtLeast(u64),
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct ObjectData {
    pub(crate) site: Site,
    /// The target "anywhere". If there are several cells, a target for each follows it.
    anywhere: Target,
    first_cell: Node,
    cell_count: u32,
    /// Whether the last cell stands for more than one pointer's size.
    pub(crate) has_long_tail: bool,
    pub(crate) size: Size,
    /// For a function whose calls are followed into its body.
    pub(crate) signature: Option<Signature>,
}

/// How far a copy moves a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Shift {
    Cells(i8),
    Unknown,
}

impl Shift {
    pub(crate) const NONE: Self = Self::Cells(0);
}

/// The cells that an access may touch, counted from where its pointer points.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Extent {
    pub(crate) first: i8,
    pub(crate) last: i8,
    /// The distance between them, which is 2 for one field of any element of an array of pairs.
    pub(crate) step: u8,
}

impl Extent {
    pub(crate) const ALL: Self = Self { first: i8::MIN, last: i8::MAX, step: 1 };
}

/// The offsets that an access may have from its base, in bytes: every `stride`th from `low` to `high`.
#[derive(Clone, Copy)]
pub(crate) struct Offsets {
    pub(crate) low: i128,
    pub(crate) high: i128,
    pub(crate) stride: u64,
}

impl Offsets {
    pub(crate) const ANY: Self = Self { low: i64::MIN as i128, high: i64::MAX as i128, stride: 1 };

    pub(crate) fn exactly(offset: i128) -> Self {
        Self { low: offset, high: offset, stride: 1 }
    }

    pub(crate) fn plus(self, bytes: u64) -> Self {
        Self { low: self.low + i128::from(bytes), high: self.high + i128::from(bytes), ..self }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Constraint {
    /// `to = &object`
    AddressOf { to: Node, object: Object },
    /// `to = from + shift`
    Copy { to: Node, from: Node, shift: Shift },
    /// `to = pointer[extent]`
    Load { to: Node, pointer: Node, extent: Extent },
    /// `pointer[extent] = from`
    Store { pointer: Node, extent: Extent, from: Node },
    /// `result = callee(params)`
    Call { callee: Node, signature: Box<Signature> },
    /// `result = function(params)`, for a function that has a signature of the same type.
    DirectCall { function: Object, signature: Box<Signature> },
    /// Says nothing. The inclusion-based solver reports each new target of `pointer` to the analysis that drives it.
    Watch { pointer: Node },
}

/// What one function has added to the constraints.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) function: Global,
    /// The function as an object.
    pub(crate) object: Object,
    /// The position of its first parameter of type `ptr`. A carrier is no receiver, as it has several targets at once.
    pub(crate) receiver: Option<usize>,
    /// Its places in the list, in the order of its instructions.
    pub(crate) constraints: Range<usize>,
    /// Its nodes, those of its signature aside.
    pub(crate) nodes: Range<usize>,
    /// Its stack slots and allocation sites.
    pub(crate) objects: Range<usize>,
}

impl Signature {
    /// The assignments `(to, from)` of a call of `callee`, on the way in.
    pub(crate) fn arguments<'a>(&'a self, callee: &'a Self) -> impl Iterator<Item = (Node, Node)> + 'a {
        callee.params.iter().zip(&self.params).filter_map(|(&param, &arg)| param.zip(arg))
    }

    /// All the assignments `(to, from)` of a call of `callee`.
    pub(crate) fn bindings<'a>(&'a self, callee: &'a Self) -> impl Iterator<Item = (Node, Node)> + 'a {
        self.arguments(callee).chain(self.result.zip(callee.result))
    }

    /// The signature of the outside, as the other party to a call.
    pub(crate) fn outside(&self) -> Self {
        self.map(|_| Node::OUTSIDE)
    }

    pub(crate) fn map(&self, mut rename: impl FnMut(Node) -> Node) -> Self {
        let params = self.params.iter().map(|param| param.map(&mut rename)).collect();
        Self { ty: self.ty, params, result: self.result.map(rename) }
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + '_ {
        self.params.iter().flatten().copied().chain(self.result)
    }
}

/// The objects, and the numbering of their targets and cells.
#[derive(Clone, Debug)]
pub(crate) struct Objects {
    pub(crate) data: PrimaryMap<Object, ObjectData>,
    owners: PrimaryMap<Target, Object>,
}

impl Objects {
    #[inline]
    pub(crate) fn owner(&self, target: Target) -> Object {
        self.owners[target]
    }

    pub(crate) fn anywhere(&self, object: Object) -> Target {
        self.data[object].anywhere
    }

    pub(crate) fn start(&self, object: Object) -> Target {
        self.at(object, 0)
    }

    /// The signature of the function that a [`Constraint::DirectCall`] names.
    pub(crate) fn signature(&self, function: Object) -> &Signature {
        self.data[function].signature.as_ref().expect("a function that is called directly has a signature")
    }

    fn at(&self, object: Object, cell: i64) -> Target {
        let data = &self.data[object];
        let is_exact = data.cell_count > 1 && (0..data.cell_count.into()).contains(&cell);
        if is_exact { Target(data.anywhere.0 + 1 + cell as u32) } else { data.anywhere }
    }

    pub(crate) fn targets(&self, object: Object) -> impl Iterator<Item = Target> + use<> {
        (self.anywhere(object).0..=self.at(object, i64::from(self.data[object].cell_count) - 1).0).map(Target)
    }

    /// The cell at whose start `target` points, if that is known.
    #[inline]
    pub(crate) fn cell_number(&self, target: Target) -> Option<i64> {
        (target.0 - self.anywhere(self.owner(target)).0).checked_sub(1).map(i64::from)
    }

    pub(crate) fn shifted(&self, target: Target, shift: Shift) -> Target {
        match (self.cell_number(target), shift) {
            (Some(cell), Shift::Cells(by)) => self.at(self.owner(target), cell + i64::from(by)),
            _ => self.anywhere(self.owner(target)),
        }
    }

    /// The cells that an access through a pointer to `target` may touch.
    pub(crate) fn cells(&self, target: Target, extent: Extent) -> impl Iterator<Item = Node> + use<> {
        let data = &self.data[self.owner(target)];
        let last = i64::from(data.cell_count) - 1;
        let from = |cell: i64, by: i8| (cell + i64::from(by)).clamp(0, last);
        let (mut low, mut high, mut step, mut tail) = (0, last, 1, None);
        if let Some(start) = self.cell_number(target) {
            (low, high) = (from(start, extent.first), from(start, extent.last));
            if extent.step > 1 {
                let aligned = low + (start + i64::from(extent.first) - low).rem_euclid(extent.step.into());
                // If no step lands in the object, it is larger than was declared or the access is out of bounds.
                if aligned <= high {
                    let skips_last = high == last && (last - aligned) % i64::from(extent.step) != 0;
                    (low, step) = (aligned, extent.step.into());
                    tail = (skips_last && data.has_long_tail).then_some(last);
                }
            }
        }
        let first = data.first_cell.0;
        (low..high + 1).step_by(step).chain(tail).map(move |cell| Node(first + cell as u32))
    }

    pub(crate) fn all_cells(&self, object: Object) -> impl Iterator<Item = Node> + use<> {
        self.cells(self.anywhere(object), Extent::ALL)
    }
}

/// The input of a solver.
#[derive(Debug)]
pub(crate) struct Constraints {
    pub(crate) objects: Objects,
    pub(crate) list: Vec<Constraint>,
    /// What no group holds comes from the globals.
    pub(crate) groups: Vec<Group>,
    pub(crate) node_count: usize,
    pub(crate) cell_bytes: i64,
    /// The most cells that an object of known size gets.
    pub(crate) max_cells: u32,
}

impl Constraints {
    pub(crate) fn new(cell_bytes: i64, max_cells: u32) -> Self {
        let objects = Objects { data: PrimaryMap::new(), owners: PrimaryMap::new() };
        let mut constraints =
            Self { objects, list: Vec::new(), groups: Vec::new(), node_count: 0, cell_bytes, max_cells };
        let object = constraints.add_object(Site::Outside, Size::Exactly(0));
        constraints.list.push(Constraint::AddressOf { to: Node::OUTSIDE, object });
        constraints
    }

    pub(crate) fn add_node(&mut self) -> Node {
        self.node_count += 1;
        Node::new(self.node_count - 1)
    }

    pub(crate) fn add_object(&mut self, site: Site, size: Size) -> Object {
        let cells = match size {
            Size::Exactly(bytes) => bytes.div_ceil(self.cell_bytes as u64),
            // One more cell holds whatever lies beyond.
            Size::AtLeast(bytes) => bytes / self.cell_bytes as u64 + 1,
            Size::Unknown => MAX_CELLS.into(),
        };
        let cell_count = cells.clamp(1, self.max_cells.into()) as u32;
        let has_long_tail = cells > cell_count.into() || !matches!(size, Size::Exactly(_));
        let (anywhere, first_cell) = (self.objects.owners.next_key(), Node::new(self.node_count));
        let object = self.objects.data.push(ObjectData {
            site,
            anywhere,
            first_cell,
            cell_count,
            has_long_tail,
            size,
            signature: None,
        });
        self.node_count += cell_count as usize;
        for _ in self.objects.targets(object) {
            self.objects.owners.push(object);
        }
        object
    }

    /// A new node that points to the start of `object`.
    pub(crate) fn address_of(&mut self, object: Object) -> Node {
        let to = self.add_node();
        self.list.push(Constraint::AddressOf { to, object });
        to
    }

    pub(crate) fn copy(&mut self, to: Node, from: Node, shift: Shift) {
        if to != from || to != Node::OUTSIDE && shift != Shift::NONE {
            self.list.push(Constraint::Copy { to, from, shift });
        }
    }

    pub(crate) fn escape(&mut self, from: Node) {
        self.copy(Node::OUTSIDE, from, Shift::NONE);
    }

    pub(crate) fn load(&mut self, to: Node, (pointer, extent): (Node, Extent)) {
        match pointer {
            Node::OUTSIDE => self.copy(to, pointer, Shift::NONE),
            _ => self.list.push(Constraint::Load { to, pointer, extent }),
        }
    }

    pub(crate) fn store(&mut self, (pointer, extent): (Node, Extent), from: Node) {
        match pointer {
            Node::OUTSIDE => self.escape(from),
            _ => self.list.push(Constraint::Store { pointer, extent, from }),
        }
    }

    /// The shift by this many bytes, if they are known.
    pub(crate) fn shift(&self, bytes: Option<i64>) -> Shift {
        let whole = bytes.filter(|bytes| bytes % self.cell_bytes == 0);
        whole.and_then(|bytes| i8::try_from(bytes / self.cell_bytes).ok()).map_or(Shift::Unknown, Shift::Cells)
    }

    /// The cells of an access that starts at one of `offsets`, and has so many bytes or any number.
    pub(crate) fn extent(&self, offsets: Offsets, bytes: Option<u64>) -> Extent {
        let cell = |byte: i128| byte.div_euclid(self.cell_bytes.into()).clamp(i8::MIN.into(), i8::MAX.into()) as i8;
        let last = bytes.map_or(i8::MAX, |bytes| cell(offsets.high + i128::from(bytes.max(1)) - 1));
        let dense = Extent { first: cell(offsets.low), last, step: 1 };
        let size = i128::from(self.cell_bytes);
        let is_in_one_cell = bytes.is_some_and(|bytes| offsets.low.rem_euclid(size) + i128::from(bytes) <= size);
        let step = match i8::try_from(i128::from(offsets.stride) / size) {
            Ok(step @ 2..) if is_in_one_cell && i128::from(offsets.stride) % size == 0 => step,
            _ => return dense,
        };
        // Clamping may have moved the first cell off the steps.
        let gap = (offsets.low.div_euclid(size) - i128::from(dense.first)).rem_euclid(step.into());
        match dense.first.checked_add(gap as i8) {
            Some(first) if first <= last => Extent { first, last, step: step as u8 },
            _ => dense,
        }
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.node_count).map(Node::new)
    }
}
