//! Damages valid files, and checks that the reader either refuses each or gives a module that text could have given.
//!
//! Changing bytes mostly breaks the container, so these tests also take a file apart into its records, change those,
//! and put it together again. The environment variable `DAMAGED_FILES` sets how many such files are tried.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::format::MAGIC;
use super::format::codes::{BlockId, ConstantCode, FunctionCode, MetadataCode, ModuleCode, STRING_CODE, TypeCode};
use super::stream::{
    Abbreviation, BLOCK_INFO_ID, BlockFormat, BlockInfo, BlockReader, Encoding, Entry, Extent, Tail, Writer,
};
use super::{Error, read, write_module};
use crate::text::{self, ParseOptions};
use crate::{Module, on_this_thread};

/// The lit tests of the text format, which use nearly all of the grammar.
const SAMPLES: [&str; 3] = ["instructions.ll", "globals.ll", "debug-info.ll"];

#[derive(Clone)]
enum Item {
    Record { code: u64, fields: Vec<u64>, blob: Vec<u8> },
    Block { id: u64, items: Vec<Item> },
}

fn record(code: impl Into<u64>, fields: &[u64]) -> Item {
    Item::Record { code: code.into(), fields: fields.into(), blob: Vec::new() }
}

fn to_bitcode(module: &Module) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write_module(module, &mut bytes).map(|()| bytes)
}

fn to_text(module: &Module) -> Vec<u8> {
    let mut bytes = Vec::new();
    text::print_module(module, &mut bytes).unwrap();
    bytes
}

fn assemble(source: &[u8]) -> Vec<u8> {
    to_bitcode(&text::parse(source, &ParseOptions::default()).unwrap()).unwrap()
}

fn sample(name: &str) -> Vec<u8> {
    assemble(&std::fs::read(format!("{}/../lit-tests/text/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap())
}

fn take_apart(bytes: &[u8]) -> Vec<Item> {
    fn block(extent: Extent, inherited: &BlockInfo) -> Item {
        let (mut reader, mut buffer, mut items, mut own) = (extent.enter(inherited), Vec::new(), Vec::new(), None);
        loop {
            match reader.next(&mut buffer).unwrap() {
                Entry::Record(it) => {
                    items.push(Item::Record { code: it.code, fields: it.fields.into(), blob: it.blob.into() })
                }
                Entry::Block(inner) if inner.id == BLOCK_INFO_ID => own = Some(BlockInfo::read(inner).unwrap()),
                Entry::Block(inner) => items.push(block(inner, own.as_ref().unwrap_or(inherited))),
                Entry::End => return Item::Block { id: extent.id, items },
            }
        }
    }
    BlockReader::top_level(bytes, MAGIC.len()).map(|extent| block(extent.unwrap(), BlockInfo::NONE)).collect()
}

fn put_together(items: &[Item]) -> Vec<u8> {
    fn write<'a>(w: &mut Writer<'a>, items: &[Item], formats: &'a [BlockFormat]) {
        for item in items {
            match item {
                Item::Record { code, fields, blob } if blob.is_empty() => w.extend(fields.clone()).record(*code),
                Item::Record { code, fields, blob } => w.extend(fields.clone()).record_with_blob(*code, blob),
                Item::Block { id, items } => {
                    w.self_contained_block(&formats[*id as usize], |w| write(w, items, formats))
                }
            }
        }
    }
    let with_blob = |code, count| Abbreviation {
        code: Encoding::Literal(code),
        fields: vec![Encoding::Vbr(6); count].into(),
        tail: Tail::Blob,
    };
    let abbreviations = |id| match BlockId::from_number(id) {
        Some(BlockId::StringTable) => vec![with_blob(STRING_CODE, 0)],
        Some(BlockId::Metadata) => vec![with_blob(MetadataCode::Strings.into(), 2)],
        _ => Vec::new(),
    };
    let formats: Vec<_> = (0..32).map(|id| BlockFormat { id, abbreviations: abbreviations(id) }).collect();
    let mut w = Writer::new(MAGIC);
    write(&mut w, items, &formats);
    w.into_bytes()
}

/// The items of the first block of this kind, at any depth.
fn find_block(items: &mut [Item], wanted: BlockId) -> Option<&mut Vec<Item>> {
    items.iter_mut().find_map(|item| match item {
        Item::Block { id, items } => {
            if *id == wanted.into() {
                Some(items)
            } else {
                find_block(items, wanted)
            }
        }
        Item::Record { .. } => None,
    })
}

/// The way to each record, as its place in each of the blocks around it.
fn record_paths(items: &[Item]) -> Vec<Vec<usize>> {
    let below = |item: &Item| if let Item::Block { items, .. } = item { record_paths(items) } else { vec![vec![]] };
    let paths =
        items.iter().enumerate().flat_map(|(place, item)| below(item).into_iter().map(move |path| (place, path)));
    paths.map(|(place, path)| [vec![place], path].concat()).collect()
}

/// Marsaglia's xorshift, so that every run tries the same files.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % bound
    }
}

/// Changes, removes, repeats or moves the record at the end of `path`.
fn damage(items: &mut Vec<Item>, path: &[usize], random: &mut Random) {
    let (place, count) = (path[0], items.len());
    let (code, fields, has_blob) = match &mut items[place] {
        Item::Block { items, .. } => return damage(items, &path[1..], random),
        Item::Record { code, fields, blob } => (code, fields, !blob.is_empty()),
    };
    match random.below(16) {
        0 => _ = items.remove(place),
        1 => items.insert(random.below(count), items[place].clone()),
        2 => items.swap(place, random.below(count)),
        3 if !has_blob => *code = random.below(68) as u64,
        4 if !has_blob => fields.truncate(random.below(fields.len() + 1)),
        5 if !has_blob => fields.push(random.below(8) as u64),
        _ if fields.is_empty() => {}
        choice => {
            let place = random.below(fields.len());
            fields[place] = match choice {
                ..8 => fields[place].wrapping_add([1, u64::MAX][random.below(2)]),
                8 | 9 => random.below(4) as u64,
                10 | 11 => random.below(100) as u64,
                12 | 13 => fields[place] ^ 1 << random.below(20),
                _ => (u64::MAX >> random.below(64)).wrapping_add(random.below(2) as u64),
            };
        }
    }
}

/// Whether the file is accepted, or else what is wrong with the way that it is treated.
fn check(bytes: &[u8]) -> Result<bool, String> {
    let options = ParseOptions::default();
    let check = || {
        let Ok(module) = read(bytes, &options) else { return Ok(false) };
        let printed = to_text(&module);
        // As in LLVM, the printer leaves out some fields of debug info when they are empty, though the parser needs them.
        if let Err(error) = text::parse(&printed, &options)
            && !error.message.starts_with("missing required field")
        {
            return Err(format!(
                "its text is refused: {}\n{}",
                error.message,
                error.source_line(&printed).escape_ascii()
            ));
        }
        if let Ok(written) = to_bitcode(&module) {
            read(&written, &options).map_err(|error| format!("its bitcode is refused: {}", error.message))?;
        }
        Ok(true)
    };
    catch_unwind(AssertUnwindSafe(|| on_this_thread(check))).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("a panic: {}", message.unwrap_or_default()))
    })
}

/// Checks every file, and reports one fault of each kind. Returns how many files were accepted.
fn check_all(files: impl Iterator<Item = Vec<u8>>) -> usize {
    let (mut accepted, mut faults) = (0, BTreeMap::new());
    for (number, bytes) in files.enumerate() {
        match check(&bytes) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(fault) => {
                let kind: String = fault.chars().take_while(|&c| c != '\n').filter(|c| !c.is_ascii_digit()).collect();
                faults.entry(kind).or_insert(format!("file {number}: {fault}\n"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.into_values().collect::<String>());
    accepted
}

/// The error for a small module, once `edit` has changed the first block of one kind.
fn error_after(block: BlockId, edit: impl FnOnce(&mut Vec<Item>)) -> Error {
    let mut items =
        take_apart(&assemble(b"@g = global [1 x ptr] [ptr @g]  define void @f() { ret void }  !n = !{!{}}"));
    edit(find_block(&mut items, block).unwrap());
    read(&put_together(&items), &ParseOptions::default()).err().expect("the file is refused")
}

#[test]
fn a_file_that_is_put_together_again_reads_the_same() {
    for bytes in SAMPLES.map(sample) {
        let [before, after] = [&bytes, &put_together(&take_apart(&bytes))]
            .map(|bytes| String::from_utf8(to_text(&read(bytes, &ParseOptions::default()).unwrap())).unwrap());
        pretty_assertions::assert_eq!(before, after);
    }
}

#[test]
fn damaged_records_are_refused_or_valid() {
    let count = std::env::var("DAMAGED_FILES").map_or(3000, |count| count.parse().unwrap());
    let samples = SAMPLES.map(|name| take_apart(&sample(name))).map(|items| (record_paths(&items), items));
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    let accepted = check_all(samples.iter().cycle().take(count).map(|(paths, items)| {
        let mut items = items.clone();
        damage(&mut items, &paths[random.below(paths.len())], &mut random);
        put_together(&items)
    }));
    assert!((count / 10..count * 9 / 10).contains(&accepted), "{accepted} of {count} files are accepted");
}

#[test]
fn flipped_bits_are_refused_or_valid() {
    let (bytes, mut random) = (sample("debug-info.ll"), Random(1));
    let flip = |place: usize| {
        let mut bytes = bytes.clone();
        bytes[place] ^= 1 << random.below(8);
        bytes
    };
    assert!(check_all((0..bytes.len()).map(flip)) > 0);
}

#[test]
fn every_file_that_is_cut_short_is_refused() {
    let bytes = sample("globals.ll");
    assert_eq!(check_all((0..bytes.len()).map(|length| bytes[..length].to_vec())), 0);
}

#[test]
fn huge_counts_are_refused_before_anything_is_allocated() {
    let huge = u64::from(u32::MAX);
    let error = error_after(BlockId::Function, |items| items[0] = record(FunctionCode::BlockCount, &[huge]));
    assert_eq!(error.message, "this function cannot have 4294967295 blocks");
    let error = error_after(BlockId::Metadata, |items| items.push(record(MetadataCode::Tuple, &[1 << 28])));
    assert_eq!(error.message, "this block names metadata 268435455, which it lacks");
    let strings = Item::Record { code: MetadataCode::Strings.into(), fields: vec![u64::MAX, 4], blob: vec![0; 4] };
    let error = error_after(BlockId::Metadata, |items| items.insert(0, strings));
    assert_eq!(error.message, "the strings of this block do not match their lengths");
}

#[test]
fn two_comdats_of_one_name_are_refused() {
    let mut items = take_apart(&assemble(b"$g = comdat any  @g = global i8 0, comdat"));
    let module = find_block(&mut items, BlockId::Module).unwrap();
    let is_comdat = |item: &Item| matches!(item, Item::Record { code, .. } if *code == u64::from(ModuleCode::Comdat));
    let place = module.iter().position(is_comdat).unwrap();
    module.insert(place, module[place].clone());
    let error = read(&put_together(&items), &ParseOptions::default()).err().expect("the file is refused");
    assert_eq!(error.message, "two comdats have the same name");
}

#[test]
fn a_constant_that_holds_itself_is_refused() {
    // The two globals are the values 0 and 1.
    let error = error_after(BlockId::Constants, |items| items[1] = record(ConstantCode::Aggregate, &[2]));
    assert_eq!(error.message, "this is nested more than 1024 levels deep, or contains itself");
}

#[test]
fn a_type_that_doubles_at_each_level_is_refused() {
    let error = error_after(BlockId::Types, |items| {
        *items = vec![record(TypeCode::Int, &[8])];
        items.extend((0..64).map(|last| record(TypeCode::LiteralStruct, &[0, last, last])));
    });
    assert_eq!(error.message, "written out, this would have more than 4194304 parts");
}

#[test]
fn a_later_llvm_is_named_as_the_cause() {
    let mut items = take_apart(&sample("globals.ll"));
    find_block(&mut items, BlockId::Identification).unwrap()[0] = record(1u8, &b"LLVM23.1.0".map(u64::from));
    find_block(&mut items, BlockId::Types).unwrap().push(record(60u8, &[]));
    assert_eq!(
        read(&put_together(&items), &ParseOptions::default()).err().unwrap().message,
        "type record 60 is not supported; this file is from LLVM 23, and only 19 to 22 are supported"
    );
}
