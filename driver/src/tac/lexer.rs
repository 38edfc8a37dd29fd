//! Cuts one line into words, numbers and signs.

use std::ops::Range;

use super::Mistake;

/// The longest name or number. A variable's name is repeated on each of its phis.
const TOKEN_BYTES: usize = 255;

/// Longer signs come before their prefixes.
const SIGNS: [&str; 28] = [
    "<<", ">>", "<=", ">=", "==", "!=", ":=", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">", "=", "(",
    ")", "[", "]", ",", ":", ".", ";",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    Sign,
}

#[derive(Clone, Copy)]
pub struct Token<'s> {
    pub kind: TokenKind,
    pub text: &'s str,
    pub offset: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

/// Replaces `tokens` by those of `source[line]`. A comment, and a semicolon at the end, are left out.
pub fn tokenize<'s>(source: &'s [u8], line: Range<usize>, tokens: &mut Vec<Token<'s>>) -> Result<(), Mistake> {
    tokens.clear();
    let mut offset = line.start;
    loop {
        let rest = source[offset..line.end].trim_ascii_start();
        offset = line.end - rest.len();
        let word = &rest[..rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()];
        let (kind, length) = match (word, &rest[word.len()..]) {
            ([], [] | [b'#', ..] | [b'/', b'/', ..]) => break,
            ([], _) => match SIGNS.iter().find(|sign| rest.starts_with(sign.as_bytes())) {
                Some(sign) => (TokenKind::Sign, sign.len()),
                None => return Err(Mistake::at(offset, unexpected(rest))),
            },
            _ if word.len() > TOKEN_BYTES => {
                return Err(Mistake::at(offset, format!("a name or number has at most {TOKEN_BYTES} characters")));
            }
            ([b'0'..=b'9', ..], after) => {
                if !word.iter().all(u8::is_ascii_digit) || matches!(after, [b'.', b'0'..=b'9', ..]) {
                    return Err(Mistake::at(offset, "a number must be a decimal integer"));
                }
                (TokenKind::Number, word.len())
            }
            _ => (TokenKind::Word, word.len()),
        };
        let text = str::from_utf8(&rest[..length]).expect("a token is ASCII");
        tokens.push(Token { kind, text, offset });
        offset += length;
    }
    tokens.pop_if(|last| last.text == ";");
    Ok(())
}

fn unexpected(rest: &[u8]) -> String {
    match rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next()) {
        Some(character) => format!("unexpected character {character:?}"),
        None => format!("unexpected byte {:#04x}", rest[0]),
    }
}
