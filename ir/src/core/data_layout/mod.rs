//! The target's sizes and alignments, as a `target datalayout` string states them.
//!
//! This file knows only scalars. The layout of arrays and structs is built on it, where types are known.

/// An alignment in bytes: always a power of two, at most 2^32.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Align {
    log2: u8,
}

impl Align {
    /// One byte: no constraint at all.
    pub const ONE: Align = Align { log2: 0 };
    /// The largest alignment that the IR can state.
    pub const MAX: Align = Align { log2: 32 };

    /// Returns `None` unless `bytes` is a power of two no larger than [`Align::MAX`].
    pub const fn from_bytes(bytes: u64) -> Option<Align> {
        if bytes.is_power_of_two() && bytes <= Align::MAX.bytes() {
            Some(Align { log2: bytes.trailing_zeros() as u8 })
        } else {
            None
        }
    }

    /// The alignment in bytes.
    pub const fn bytes(self) -> u64 {
        1 << self.log2
    }

    /// The alignment of an address that lies `offset` bytes from one with this alignment.
    pub fn at_offset(self, offset: i64) -> Align {
        Align { log2: self.log2.min(offset.trailing_zeros() as u8) }
    }

    /// The smallest alignment that covers a value of `bits` bits.
    fn natural(bits: u64) -> Align {
        Align::from_bytes(bits.div_ceil(8).next_power_of_two()).unwrap_or(Align::MAX)
    }
}

/// The two alignments that a layout gives each type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Alignments {
    /// What the ABI demands. It fixes struct layout and is the default of loads and stores.
    pub abi: Align,
    /// What the target would rather have. It is the default of allocas.
    pub preferred: Align,
}

impl Alignments {
    fn natural(bits: u64) -> Alignments {
        Alignments { abi: Align::natural(bits), preferred: Align::natural(bits) }
    }
}

#[derive(Clone, Debug)]
struct PointerLayout {
    address_space: u32,
    name: Option<String>,
    bits: u32,
    index_bits: u32,
    align: Alignments,
    non_integral: bool,
}

/// Alignments by width in bits, sorted by width.
#[derive(Clone, Debug)]
struct WidthTable(Vec<(u32, Alignments)>);

impl WidthTable {
    fn natural(widths: &[u32]) -> WidthTable {
        WidthTable(widths.iter().map(|&bits| (bits, Alignments::natural(bits.into()))).collect())
    }

    fn set(&mut self, bits: u32, align: Alignments) {
        match self.0.binary_search_by_key(&bits, |entry| entry.0) {
            Ok(index) => self.0[index].1 = align,
            Err(index) => self.0.insert(index, (bits, align)),
        }
    }

    fn exact_or_natural(&self, bits: u64) -> Alignments {
        let listed = self.0.iter().find(|entry| u64::from(entry.0) == bits);
        listed.map_or_else(|| Alignments::natural(bits), |entry| entry.1)
    }
}

/// A parsed data layout. The default is what LLVM assumes when a module states none.
#[derive(Clone, Debug)]
pub struct DataLayout {
    big_endian: bool,
    /// Address space 0 comes first, and stands for every space that is not listed.
    pointers: Vec<PointerLayout>,
    integers: WidthTable,
    floats: WidthTable,
    vectors: WidthTable,
    aggregate: Alignments,
    legal_integers: Vec<u32>,
    alloca_address_space: u32,
    program_address_space: u32,
    globals_address_space: u32,
    stack_align: Option<Align>,
}

impl Default for DataLayout {
    fn default() -> DataLayout {
        let mut integers = WidthTable::natural(&[8, 16, 32]);
        integers.set(64, Alignments { abi: Align::natural(32), preferred: Align::natural(64) });
        let align = Alignments::natural(64);
        DataLayout {
            big_endian: false,
            pointers: vec![PointerLayout {
                address_space: 0,
                name: None,
                bits: 64,
                index_bits: 64,
                align,
                non_integral: false,
            }],
            integers,
            floats: WidthTable::natural(&[16, 32, 64, 128]),
            vectors: WidthTable::natural(&[64, 128]),
            aggregate: Alignments { abi: Align::ONE, preferred: Align::natural(64) },
            legal_integers: Vec::new(),
            alloca_address_space: 0,
            program_address_space: 0,
            globals_address_space: 0,
            stack_align: None,
        }
    }
}

impl DataLayout {
    /// Reads a layout string. The error names the component at fault.
    pub fn parse(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout::default();
        if text.is_empty() {
            return Ok(layout);
        }
        // `ni` marks spaces whose `p` component may come later, so it is applied last.
        let (marks, components): (Vec<_>, Vec<_>) = text.split('-').partition(|part| part.starts_with("ni"));
        for component in components.into_iter().chain(marks) {
            layout.apply(component).map_err(|cause| format!("bad data layout component '{component}': {cause}"))?;
        }
        Ok(layout)
    }

    /// The layout string that a target triple implies, for the targets that we know.
    #[doc(hidden)]
    pub fn for_triple(triple: &str) -> Option<&'static str> {
        triples::layout_of(triple)
    }

    /// Whether the most significant byte of a value has the lowest address.
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// The width of a pointer's representation.
    #[doc(hidden)]
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).bits
    }

    /// The width at which address arithmetic wraps.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_bits
    }

    /// The alignments of a pointer.
    #[doc(hidden)]
    pub fn pointer_align(&self, address_space: u32) -> Alignments {
        self.pointer(address_space).align
    }

    /// The alignments of an integer: those of the next listed width, or of the widest.
    #[doc(hidden)]
    pub fn integer_align(&self, bits: u32) -> Alignments {
        let listed = &self.integers.0;
        listed.iter().find(|entry| entry.0 >= bits).unwrap_or(&listed[listed.len() - 1]).1
    }

    /// The alignments of a floating-point type.
    #[doc(hidden)]
    pub fn float_align(&self, bits: u32) -> Alignments {
        self.floats.exact_or_natural(bits.into())
    }

    /// The alignments of a vector, by its total width.
    #[doc(hidden)]
    pub fn vector_align(&self, bits: u64) -> Alignments {
        self.vectors.exact_or_natural(bits)
    }

    /// The least alignments of a struct.
    #[doc(hidden)]
    pub fn aggregate_align(&self) -> Alignments {
        self.aggregate
    }

    /// Whether the target has registers of this width.
    #[doc(hidden)]
    pub fn is_legal_integer(&self, bits: u32) -> bool {
        self.legal_integers.contains(&bits)
    }

    /// The widest native integer, or 0 if the layout lists none.
    pub fn largest_legal_integer_bits(&self) -> u32 {
        self.legal_integers.iter().copied().max().unwrap_or(0)
    }

    /// Whether pointers of this space cannot be rebuilt from their bits.
    pub fn is_non_integral(&self, address_space: u32) -> bool {
        self.pointer(address_space).non_integral
    }

    /// Whether any address space is non-integral.
    pub fn has_non_integral_pointers(&self) -> bool {
        self.pointers.iter().any(|spec| spec.non_integral)
    }

    /// The address space of allocas.
    pub fn alloca_address_space(&self) -> u32 {
        self.alloca_address_space
    }

    /// The address space of functions.
    #[doc(hidden)]
    pub fn program_address_space(&self) -> u32 {
        self.program_address_space
    }

    /// The address space of the globals that passes create.
    #[doc(hidden)]
    pub fn globals_address_space(&self) -> u32 {
        self.globals_address_space
    }

    /// The natural alignment of the stack, if the layout states one.
    pub fn stack_align(&self) -> Option<Align> {
        self.stack_align
    }

    /// The address space that `addrspace("name")` means.
    #[doc(hidden)]
    pub fn address_space_named(&self, name: &[u8]) -> Option<u32> {
        match name {
            b"A" => Some(self.alloca_address_space),
            b"G" => Some(self.globals_address_space),
            b"P" => Some(self.program_address_space),
            _ => {
                let is_named = |pointer: &&PointerLayout| pointer.name.as_deref().map(str::as_bytes) == Some(name);
                self.pointers.iter().find(is_named).map(|pointer| pointer.address_space)
            }
        }
    }

    fn pointer(&self, address_space: u32) -> &PointerLayout {
        self.pointers.iter().find(|pointer| pointer.address_space == address_space).unwrap_or(&self.pointers[0])
    }

    fn set_pointer(&mut self, pointer: PointerLayout) {
        match self.pointers.iter_mut().find(|old| old.address_space == pointer.address_space) {
            Some(old) => *old = pointer,
            None => self.pointers.push(pointer),
        }
    }

    fn apply(&mut self, component: &str) -> Parsed<()> {
        if let Some(spaces) = component.strip_prefix("ni") {
            return self.mark_non_integral(spaces.strip_prefix(':').ok_or("expected ni:<address space>")?);
        }
        let (letter, rest) = component.split_at_checked(1).ok_or("expected a letter")?;
        let fields: Vec<&str> = rest.split(':').collect();
        match (letter, fields.as_slice()) {
            ("e" | "E", [""]) => self.big_endian = letter == "E",
            ("m", ["", "e" | "l" | "m" | "o" | "x" | "w" | "a"]) => {}
            ("S", [bits]) => self.stack_align = Some(parse_align(bits)?),
            ("A", [space]) => self.alloca_address_space = parse_address_space(space)?,
            ("P", [space]) => self.program_address_space = parse_address_space(space)?,
            ("G", [space]) => self.globals_address_space = parse_address_space(space)?,
            ("F", [field]) => _ = parse_align(field.strip_prefix(['i', 'n']).ok_or("expected Fi or Fn")?)?,
            ("n", widths) => {
                for bits in widths {
                    self.legal_integers.push(parse_width(bits)?);
                }
            }
            ("a", ["" | "0", abi, preferred @ ..]) => {
                self.aggregate = parse_alignments(if *abi == "0" { "8" } else { abi }, preferred)?;
            }
            ("i" | "f" | "v", [bits, abi, preferred @ ..]) => {
                let (bits, align) = (parse_width(bits)?, parse_alignments(abi, preferred)?);
                match letter {
                    "i" if bits == 8 && align.abi != Align::ONE => return Err("i8 must be byte aligned"),
                    "i" => self.integers.set(bits, align),
                    "f" => self.floats.set(bits, align),
                    _ => self.vectors.set(bits, align),
                }
            }
            ("p", [space, bits, abi, optional @ ..]) => self.apply_pointer(space, bits, abi, optional)?,
            ("s", _) => {} // Obsolete, and still accepted.
            _ => return Err("unknown or malformed"),
        }
        Ok(())
    }

    fn apply_pointer(&mut self, space: &str, bits: &str, abi: &str, optional: &[&str]) -> Parsed<()> {
        let (preferred, index) = optional.split_at(optional.len().min(1));
        let bits = parse_width(bits)?;
        let index_bits = match index {
            [] => bits,
            [index] => parse_width(index)?,
            _ => return Err("too many fields"),
        };
        if index_bits > bits {
            return Err("the index is wider than the pointer");
        }
        let unflagged = space.trim_start_matches(['u', 'e']);
        let non_integral = unflagged.len() < space.len();
        let (number, name) = match unflagged.split_once('(') {
            Some((number, name)) => (number, Some(name.strip_suffix(')').ok_or("expected ')'")?)),
            None => (unflagged, None),
        };
        if name.is_some_and(|name| name.is_empty() || self.address_space_named(name.as_bytes()).is_some()) {
            return Err("the address space's name is empty or taken");
        }
        let address_space = if number.is_empty() { 0 } else { parse_address_space(number)? };
        if address_space == 0 && non_integral {
            return Err("address space 0 is always integral");
        }
        let (name, align) = (name.map(String::from), parse_alignments(abi, preferred)?);
        self.set_pointer(PointerLayout { address_space, name, bits, index_bits, align, non_integral });
        Ok(())
    }

    fn mark_non_integral(&mut self, spaces: &str) -> Parsed<()> {
        for space in spaces.split(':') {
            let address_space = parse_address_space(space)?;
            if address_space == 0 {
                return Err("address space 0 is always integral");
            }
            let listed = self.pointer(address_space).clone();
            let name = listed.name.clone().filter(|_| listed.address_space == address_space);
            self.set_pointer(PointerLayout { address_space, name, non_integral: true, ..listed });
        }
        Ok(())
    }
}

type Parsed<T> = Result<T, &'static str>;

fn parse_below(digits: &str, limit: u32) -> Option<u32> {
    digits.parse().ok().filter(|&number| number < limit && !digits.starts_with('+'))
}

fn parse_address_space(digits: &str) -> Parsed<u32> {
    parse_below(digits, 1 << 24).ok_or("an address space is a number below 2^24")
}

fn parse_width(digits: &str) -> Parsed<u32> {
    parse_below(digits, 1 << 24).filter(|&bits| bits > 0).ok_or("a width is a positive number below 2^24")
}

fn parse_align(digits: &str) -> Parsed<Align> {
    let bits = parse_below(digits, 1 << 16).filter(|bits| bits % 8 == 0);
    bits.and_then(|bits| Align::from_bytes(u64::from(bits / 8))).ok_or("an alignment is 8 times a power of two")
}

fn parse_alignments(abi: &str, preferred: &[&str]) -> Parsed<Alignments> {
    let abi = parse_align(abi)?;
    let preferred = match preferred {
        [] => abi,
        [preferred] => parse_align(preferred)?,
        _ => return Err("too many fields"),
    };
    if preferred < abi {
        return Err("the preferred alignment is below the ABI's");
    }
    Ok(Alignments { abi, preferred })
}

mod triples;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_take_the_next_listed_width() {
        let layout = DataLayout::default();
        let abi = |bits| layout.integer_align(bits).abi.bytes();
        assert_eq!([abi(1), abi(9), abi(33), abi(256)], [1, 2, 4, 4]);
        assert_eq!(layout.integer_align(256).preferred.bytes(), 8);
    }

    #[test]
    fn unlisted_address_spaces_follow_space_zero() {
        let layout = DataLayout::parse("E-ni:3-p:32:32-p7(fat):160:256:256:32-A5").unwrap();
        assert!(layout.is_big_endian() && layout.is_non_integral(3) && !layout.is_non_integral(7));
        assert_eq!([layout.pointer_bits(3), layout.pointer_bits(7), layout.index_bits(7)], [32, 160, 32]);
        assert_eq!([layout.address_space_named(b"fat"), layout.address_space_named(b"A")], [Some(7), Some(5)]);
    }

    #[test]
    fn malformed_components_are_named() {
        for bad in ["e-", "i8:16", "p:32:32:32:64", "i64:63", "ni:0", "x", "i32:64:32", "é"] {
            let error = DataLayout::parse(bad).unwrap_err();
            assert!(error.contains(bad.rsplit('-').next().unwrap()), "{error}");
        }
    }

    #[test]
    fn an_offset_keeps_the_common_alignment() {
        let sixteen = Align::from_bytes(16).unwrap();
        assert_eq!([0, 4, -8, 48].map(|offset| sixteen.at_offset(offset).bytes()), [16, 4, 8, 16]);
    }
}
