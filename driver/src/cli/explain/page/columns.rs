//! The packed form of the page's listings. `data.js` reads it.
//!
//! Lines of IR differ mostly in the numbers of their values. So a text is stored as a template without those numbers,
//! which is listed once, and the numbers, each as its distance from the value that was last defined. Data of one kind goes
//! into one column, and each column is compressed by itself. That takes about a quarter of the room of compressed JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexSet;

#[derive(Default)]
pub(super) struct Column {
    /// In LEB128, as are the operands.
    numbers: Vec<u8>,
    operands: Vec<u8>,
    templates: IndexSet<String, rustc_hash::FxBuildHasher>,
}

#[derive(Default)]
pub(super) struct Columns {
    pub shapes: Column,
    pub code: Column,
    pub runs: Column,
    pub states: Column,
    pub places: Column,
    pub sources: Column,
    pub findings: Column,
    pub notes: Column,
    pub links: Column,
}

/// Deflated, in base 64.
pub(super) fn pack(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(bytes, 6))
}

fn push_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Small numbers of either sign become small ones without a sign.
fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63) as u64
}

/// The number that `text` starts with, if that is how a value's number is written, and the rest.
pub(super) fn split_number(text: &str) -> Option<(u32, &str)> {
    let digits = &text[..text.bytes().take_while(u8::is_ascii_digit).count()];
    let is_canonical = digits.len() == 1 || !digits.starts_with('0');
    Some((digits.parse().ok().filter(|_| is_canonical)?, &text[digits.len()..]))
}

impl Column {
    pub(super) fn number(&mut self, number: u64) {
        push_number(&mut self.numbers, number);
    }

    pub(super) fn signed(&mut self, number: i64) {
        self.number(zigzag(number));
    }

    /// A text as it is: 0 for one that is new, and otherwise its place in the list, from 1.
    pub(super) fn string(&mut self, text: &str) {
        let known = self.templates.get_index_of(text);
        self.number(known.map_or(0, |place| place as u64 + 1));
        self.templates.extend(known.is_none().then(|| text.to_owned()));
    }

    /// A text that names values. Each `%` has an operand: 0 for no number, an odd one for the number itself, and an even
    /// one for its distance from `last`. A number at the very start is a definition, and becomes `last`.
    pub(super) fn text(&mut self, text: &str, last: &mut u32) {
        let mut parts = text.split('%');
        let mut template = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (number, rest) = split_number(part).map_or((None, part), |(number, rest)| (Some(number), rest));
            let code =
                |number: u32| (2 * u64::from(number) + 1).min(2 * zigzag(i64::from(number) - i64::from(*last)) + 2);
            push_number(&mut self.operands, number.map_or(0, code));
            *last = number.filter(|_| template.is_empty()).unwrap_or(*last);
            template.extend(["%", rest]);
        }
        self.string(&template);
    }
}

impl Columns {
    /// Three parts for each column.
    pub(super) fn pack(self) -> Vec<String> {
        let Self { shapes, code, runs, states, places, sources, findings, notes, links } = self;
        let parts = |Column { numbers, operands, templates }| {
            [numbers, operands, serde_json::to_vec(&Vec::from_iter(templates)).expect("they are strings")]
        };
        let columns = [shapes, code, runs, states, places, sources, findings, notes, links];
        columns.into_iter().flat_map(parts).map(|bytes| pack(&bytes)).collect()
    }
}
