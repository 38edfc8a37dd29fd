//! The lexical layer: a cursor over the source bytes.
//!
//! There is no token stream. The parser nearly always knows what may come next, so it asks the cursor for exactly
//! that, and a keyword costs one comparison. Invariant: between calls, the cursor rests on the first byte of a token.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memmem};

use crate::print::keywords::is_name_byte;
use crate::support::decimal;

/// A mistake in the source, before its offset has been turned into a line and a column.
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub offset: usize,
    pub message: String,
}

/// The error is boxed so that the usual, successful result fits in registers.
pub(crate) type Result<T> = std::result::Result<T, Box<SyntaxError>>;

/// Fails at `offset`.
#[cold]
#[inline(never)]
pub(crate) fn fail<T>(offset: usize, message: impl Into<String>) -> Result<T> {
    Err(Box::new(SyntaxError { offset, message: message.into() }))
}

/// What follows a `%`, `@` or `$`, or precedes a label's colon.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Ident<'s> {
    Number(u32),
    Name(Cow<'s, [u8]>),
}

impl std::fmt::Display for Ident<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Ident::Number(number) => write!(out, "{number}"),
            Ident::Name(name) => out.write_str(&String::from_utf8_lossy(name)),
        }
    }
}

const SPACE: u8 = 1;
const COMMENT: u8 = 2;
const WORD: u8 = 4;
const NAME: u8 = 8;
const COLON: u8 = 16;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\n' | b'\r' | 0 => SPACE,
            b';' | b'/' => COMMENT,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
            other if is_name_byte(other) => NAME,
            b':' => COLON,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn is(byte: u8, classes: u8) -> bool {
    CLASSES[usize::from(byte)] & classes != 0
}

/// What [`Cursor::peek`] gives at the end of the source. It begins no token.
const END: u8 = 0xff;

#[derive(Clone)]
pub(crate) struct Cursor<'s> {
    source: &'s [u8],
    position: usize,
}

impl<'s> Cursor<'s> {
    /// A cursor on the first token at or after `position`.
    pub fn new(source: &'s [u8], position: usize) -> Cursor<'s> {
        let mut cursor = Cursor { source, position };
        cursor.move_to(position);
        cursor
    }

    pub fn source(&self) -> &'s [u8] {
        self.source
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn at_end(&self) -> bool {
        self.position >= self.source.len()
    }

    #[inline(always)]
    fn byte_at(&self, position: usize) -> u8 {
        self.source.get(position).copied().unwrap_or(END)
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte_at(self.position)
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.byte_at(self.position + distance)
    }

    /// The eight bytes at `position`. Where the source has fewer, all are [`END`].
    #[inline(always)]
    fn block_at(&self, position: usize) -> [u8; 8] {
        self.source.get(position..position + 8).map_or([END; 8], |block| block.try_into().expect("it has eight bytes"))
    }

    /// The next eight bytes, for a shortcut. Near the end of the source they match nothing.
    #[inline(always)]
    pub fn peek_block(&self) -> [u8; 8] {
        self.block_at(self.position)
    }

    /// Takes a word of `length` bytes if a comma follows it, or a space and a token whose first byte `may_follow`.
    #[inline(always)]
    pub fn eat_before(&mut self, length: usize, may_follow: impl Fn(u8) -> bool) -> bool {
        self.position += match self.peek_block()[length..] {
            [b',', ..] => length,
            [b' ', next, ..] if !is(next, SPACE | COMMENT) && may_follow(next) => length + 1,
            _ => return false,
        };
        true
    }

    /// Moves to the first token at or after `position`.
    #[inline(always)]
    pub fn move_to(&mut self, mut position: usize) {
        position += usize::from(self.byte_at(position) == b' ');
        self.position = position;
        if is(self.byte_at(position), SPACE | COMMENT) {
            self.skip_blanks();
        }
    }

    #[inline(always)]
    pub fn advance(&mut self, bytes: usize) {
        self.move_to(self.position + bytes);
    }

    #[inline(never)]
    fn skip_blanks(&mut self) {
        if let [b'\n', b' ', b' ', first, ..] = self.peek_block()
            && !is(first, SPACE | COMMENT)
        {
            self.position += 3;
            return;
        }
        loop {
            while self.peek_block() == [b' '; 8] {
                self.position += 8;
            }
            self.position = self.end_of_run(self.position, SPACE);
            let rest = &self.source[self.position.min(self.source.len())..];
            self.position += match rest {
                [b';', ..] => memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                // An unclosed comment stays where it is, and is reported as an unexpected token.
                [b'/', b'*', inside @ ..] if let Some(length) = memmem::find(inside, b"*/") => length + 4,
                _ => return,
            };
        }
    }

    #[inline(always)]
    fn end_of_run(&self, mut position: usize, classes: u8) -> usize {
        while is(self.byte_at(position), classes) {
            position += 1;
        }
        position
    }

    /// Like [`Cursor::end_of_run`], but sixteen bytes at a time: the length of a name is too hard to predict.
    #[inline(always)]
    fn end_of_name(&self, mut position: usize) -> usize {
        while let Some(block) = self.source.get(position..).and_then(<[u8]>::first_chunk::<16>) {
            let mut others = [0; 16];
            for (other, &byte) in others.iter_mut().zip(block) {
                *other = if is_name_byte(byte) { 0 } else { 0xff };
            }
            let others = u128::from_le_bytes(others);
            if others != 0 {
                return position + others.trailing_zeros() as usize / 8;
            }
            position += 16;
        }
        self.end_of_run(position, NAME)
    }

    /// Fails at the current token.
    #[cold]
    pub fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        fail(self.position, message)
    }

    /// Fails at the current token, which is not `what` the grammar needs.
    #[cold]
    #[inline(never)]
    pub fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.peek() {
            _ if self.at_end() => ", but the file ends".to_string(),
            b'/' if self.peek_at(1) == b'*' => ", found a comment that is never closed".to_string(),
            byte @ (..b' ' | 0x7f..) => format!(", found byte 0x{byte:02X} (only quotes and comments may hold it)"),
            _ => String::new(),
        };
        self.fail(format!("expected {what}{found}"))
    }

    #[inline(always)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { self.expected_text(&[punctuation]) }
    }

    #[cold]
    #[inline(never)]
    fn expected_text(&self, text: &[u8]) -> Result<()> {
        self.expected(&format!("'{}'", String::from_utf8_lossy(text)))
    }

    /// Takes a comma, unless an attachment such as `!dbg` follows it.
    #[inline(always)]
    #[doc(hidden)]
    pub fn eat_operand_comma(&mut self) -> bool {
        let comma = self.position;
        let found = self.eat(b',') && self.peek() != b'!';
        self.position = if found { self.position } else { comma };
        found
    }

    /// The text from `start` up to the cursor.
    #[inline(always)]
    #[doc(hidden)]
    pub fn text_since(&self, start: usize) -> &'s [u8] {
        &self.source[start..self.position.min(self.source.len())]
    }

    /// Whether the next bytes are `text`, whatever follows them.
    #[inline(always)]
    #[doc(hidden)]
    pub fn at_text(&self, text: &str) -> bool {
        self.source.get(self.position..self.position + text.len()) == Some(text.as_bytes())
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn eat_text(&mut self, text: &str) -> bool {
        let found = self.at_text(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn at_keyword(&self, keyword: &str) -> bool {
        self.at_text(keyword) && !is(self.peek_at(keyword.len()), WORD | COLON)
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.advance(keyword.len());
        }
        found
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { self.expected_text(keyword.as_bytes()) }
    }

    /// The run of letters, digits and underscores at the cursor. It may be empty.
    #[inline(always)]
    #[doc(hidden)]
    pub fn peek_word(&self) -> &'s [u8] {
        self.source.get(self.position..self.end_of_run(self.position, WORD)).unwrap_or_default()
    }

    #[inline(always)]
    pub fn word(&mut self) -> &'s [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Takes the word at the cursor if `lookup` knows it.
    #[inline(always)]
    pub fn eat_word<T>(&mut self, lookup: impl FnOnce(&'s [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = lookup(word)?;
        self.advance(word.len());
        Some(found)
    }

    /// Like [`Cursor::eat_word`], but the word must be there.
    #[inline(always)]
    #[doc(hidden)]
    pub fn expect_word<T>(&mut self, what: &str, lookup: impl FnOnce(&'s [u8]) -> Option<T>) -> Result<T> {
        self.eat_word(lookup).map_or_else(|| self.expected(what), Ok)
    }

    /// Takes `name:`, as in the fields of metadata.
    #[inline(always)]
    #[doc(hidden)]
    pub fn eat_field_name(&mut self) -> Option<&'s [u8]> {
        let word = self.peek_word();
        (!word.is_empty() && self.peek_at(word.len()) == b':').then(|| {
            self.advance(word.len() + 1);
            word
        })
    }

    /// Takes a block's label, with its colon.
    #[inline]
    #[doc(hidden)]
    pub fn eat_label(&mut self) -> Result<Option<Ident<'s>>> {
        let start = self.position;
        if self.peek() == b'"' {
            let (name, end) = self.quoted_name(start)?;
            if self.byte_at(end) != b':' {
                return Ok(None);
            }
            self.move_to(end + 1);
            return Ok(Some(Ident::Name(name)));
        }
        let end = self.end_of_name(start);
        if self.byte_at(end) != b':' || end == start {
            return Ok(None);
        }
        let text = &self.source[start..end];
        let label = match text.iter().all(u8::is_ascii_digit) {
            true => Ident::Number(self.number_at(start)?.0),
            false => Ident::Name(Cow::Borrowed(text)),
        };
        self.move_to(end + 1);
        Ok(Some(label))
    }

    /// Reads the digits at `start`, and returns their end too.
    #[inline(always)]
    fn digits_at(&self, start: usize) -> Result<(u64, usize)> {
        match decimal::read_short(self.block_at(start)) {
            Some((value, length)) => Ok((value.into(), start + length)),
            None => self.many_digits_at(start),
        }
    }

    #[inline(never)]
    fn many_digits_at(&self, start: usize) -> Result<(u64, usize)> {
        let (mut value, mut end) = (0u64, start);
        while let digit @ 0..10 = self.byte_at(end).wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        match end - start {
            1..20 => Ok((value, end)),
            _ => self.unusual_digits(start, end),
        }
    }

    #[cold]
    fn unusual_digits(&self, start: usize, end: usize) -> Result<(u64, usize)> {
        if start == end {
            return self.expected("a number");
        }
        match String::from_utf8_lossy(&self.source[start..end]).parse() {
            Ok(value) => Ok((value, end)),
            Err(_) => self.fail("this number does not fit in 64 bits"),
        }
    }

    #[inline(always)]
    fn number_at(&self, start: usize) -> Result<(u32, usize)> {
        let (value, end) = self.digits_at(start)?;
        match u32::try_from(value) {
            Ok(value) => Ok((value, end)),
            Err(_) => self.fail("this number does not fit in 32 bits"),
        }
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Result<u64> {
        if self.peek() == b'u' {
            return self.hexadecimal_u64();
        }
        let (value, end) = self.digits_at(self.position)?;
        self.move_to(end);
        Ok(value)
    }

    #[cold]
    fn hexadecimal_u64(&mut self) -> Result<u64> {
        self.expect_word("a number", |word| {
            u64::from_str_radix(str::from_utf8(word.strip_prefix(b"u0x")?).ok()?, 16).ok()
        })
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Result<u32> {
        let start = self.position;
        u32::try_from(self.u64()?).or_else(|_| fail(start, "this number does not fit in 32 bits"))
    }

    pub fn i64(&mut self) -> Result<i64> {
        let negative = self.peek() == b'-';
        let (magnitude, end) = self.digits_at(self.position + usize::from(negative))?;
        let Ok(value) = i64::try_from(if negative { -i128::from(magnitude) } else { magnitude.into() }) else {
            return self.fail("this number does not fit in 64 signed bits");
        };
        self.move_to(end);
        Ok(value)
    }

    /// Takes a decimal integer of up to 18 digits, which is nearly every number. Leaves any other alone.
    #[inline(always)]
    #[doc(hidden)]
    pub fn eat_small_integer(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let start = self.position + usize::from(negative);
        let (mut value, mut end) = (0i64, start);
        while let digit @ 0..10 = self.byte_at(end).wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        if !(1..=18).contains(&(end - start)) || is(self.byte_at(end), NAME) {
            return None;
        }
        self.move_to(end);
        Some(if negative { -value } else { value })
    }

    /// Takes the text of a number in any notation: `-12`, `1.5e+3`, `0xK4000`, `u0xFF`.
    #[doc(hidden)]
    pub fn number_text(&mut self) -> &'s [u8] {
        let start = self.position;
        let mut end = self.end_of_run(start + usize::from(self.peek() == b'+'), NAME);
        if self.byte_at(end) == b'+' {
            end = self.end_of_run(end + 1, WORD);
        }
        self.move_to(end);
        &self.source[start..end]
    }

    /// Takes a sigil and the number right after it: `#3`, `!12`.
    #[inline(always)]
    #[doc(hidden)]
    pub fn sigil_number(&mut self) -> Result<u32> {
        let (number, end) = self.number_at(self.position + 1)?;
        self.move_to(end);
        Ok(number)
    }

    /// Takes a sigil and a short number after it, if `lookup` knows that.
    #[inline(always)]
    pub fn eat_numbered<T>(&mut self, lookup: impl FnOnce(u32) -> Option<T>) -> Option<T> {
        let (number, length) = decimal::read_short(self.block_at(self.position + 1))?;
        let found = lookup(number)?;
        self.advance(1 + length);
        Some(found)
    }

    /// Takes a sigil and the name or number after it: `%x`, `@"a b"`, `%3`.
    #[inline(always)]
    pub fn ident(&mut self) -> Result<Ident<'s>> {
        if self.peek_at(1).is_ascii_digit() {
            self.sigil_number().map(Ident::Number)
        } else {
            self.name().map(Ident::Name)
        }
    }

    /// Takes a sigil and the name after it.
    #[inline]
    pub fn name(&mut self) -> Result<Cow<'s, [u8]>> {
        let start = self.position + 1;
        let end = self.end_of_name(start);
        let (name, end) = match self.byte_at(start) {
            _ if end > start => (Cow::Borrowed(&self.source[start..end]), end),
            b'"' => self.quoted_name(start)?,
            _ => return Cursor { position: start, ..*self }.expected("a name"),
        };
        self.move_to(end);
        Ok(name)
    }

    /// Whether the cursor is on `!name`, as opposed to `!3`, `!{` or `!"`.
    #[inline(always)]
    #[doc(hidden)]
    pub fn at_metadata_name(&self) -> bool {
        let first = self.peek_at(1);
        self.peek() == b'!' && (is(first, NAME) && !first.is_ascii_digit() || first == b'\\')
    }

    /// Takes `!name`, in which escapes need no quotes.
    #[inline]
    #[doc(hidden)]
    pub fn metadata_name(&mut self) -> Cow<'s, [u8]> {
        let start = self.position + 1;
        let plain_end = self.end_of_name(start);
        let mut end = plain_end;
        while self.byte_at(end) == b'\\' {
            end = self.end_of_run(end + 1, NAME);
        }
        self.move_to(end);
        let text = &self.source[start..end];
        if end == plain_end { Cow::Borrowed(text) } else { unescape(text) }
    }

    pub fn string(&mut self) -> Result<Cow<'s, [u8]>> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let (text, end) = self.quoted(self.position)?;
        self.move_to(end);
        Ok(text)
    }

    /// Passes over the string at the cursor.
    #[doc(hidden)]
    pub fn skip_string(&mut self) -> Result<()> {
        let end = self.end_of_string(self.position)?;
        self.move_to(end);
        Ok(())
    }

    /// Passes over the name or keyword at the cursor, or else over one byte.
    #[inline]
    #[doc(hidden)]
    pub fn skip_name(&mut self) -> &'s [u8] {
        let (start, end) = (self.position, self.end_of_name(self.position));
        self.move_to(end.max(start + 1));
        self.source.get(start..end).unwrap_or_default()
    }

    /// The position after the string whose opening quote is at `quote`. A quote inside is always `\22`.
    #[doc(hidden)]
    pub fn end_of_string(&self, quote: usize) -> Result<usize> {
        match memchr(b'"', &self.source[quote + 1..]) {
            Some(length) => Ok(quote + length + 2),
            None => fail(quote, "this string is never closed"),
        }
    }

    fn quoted(&self, quote: usize) -> Result<(Cow<'s, [u8]>, usize)> {
        let end = self.end_of_string(quote)?;
        Ok((unescape(&self.source[quote + 1..end - 1]), end))
    }

    fn quoted_name(&self, quote: usize) -> Result<(Cow<'s, [u8]>, usize)> {
        let (name, end) = self.quoted(quote)?;
        if memchr(0, &name).is_some() {
            return self.fail("a name cannot hold a null byte");
        }
        Ok((name, end))
    }
}

/// Replaces `\\` and `\XX`. Any other backslash stands for itself.
fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let hex = |digit: u8| char::from(digit).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match *text {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', &text[2..]),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (hex(high), hex(low)) => {
                ((high * 16 + low) as u8, &text[3..])
            }
            [byte, ..] => (byte, &text[1..]),
        };
        bytes.push(byte);
        text = rest;
    }
}
