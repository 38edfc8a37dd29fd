//! Words, numbers and signs, read on demand.

pub struct Error {
    pub offset: usize,
    pub message: String,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl From<memopt::BuildError> for Error {
    fn from(error: memopt::BuildError) -> Self {
        Self { offset: error.span.map_or(0, |span| span.start), message: error.message }
    }
}

pub struct Tokens<'s> {
    source: &'s str,
    rest: &'s str,
}

impl<'s> Tokens<'s> {
    pub fn new(source: &'s str) -> Self {
        let mut tokens = Self { source, rest: source.trim_start_matches('\u{feff}') };
        tokens.skip_blanks();
        tokens
    }

    pub fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    /// The next token, which is empty at the end.
    pub fn peek(&self) -> &'s str {
        let length = match self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len()) {
            0 if ["==", "!=", "<=", ">="].iter().any(|sign| self.rest.starts_with(sign)) => 2,
            0 => self.rest.chars().next().map_or(0, char::len_utf8),
            word => word,
        };
        &self.rest[..length]
    }

    pub fn take(&mut self) -> &'s str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        self.skip_blanks();
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.take() == token
    }

    pub fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.error(format!("expected '{token}'"))) }
    }

    pub fn name(&mut self) -> Result<&'s str> {
        if self.peek().starts_with(char::is_alphabetic) { Ok(self.take()) } else { Err(self.error("expected a name")) }
    }

    /// Takes a name that `find` knows.
    pub fn known<T>(&mut self, what: &str, find: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let found = find(self.peek()).ok_or_else(|| self.error(format!("expected {what}, found '{}'", self.peek())))?;
        self.take();
        Ok(found)
    }

    /// Whether a list that ends with `close` has another item. Moves past the comma before it, or past the end.
    pub fn has_item(&mut self, close: &str) -> bool {
        self.eat(",");
        !self.eat(close)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error { offset: self.offset(), message: message.into() }
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
        }
    }
}
