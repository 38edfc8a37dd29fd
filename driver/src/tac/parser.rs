//! The grammar. Each line is some labels, and then at most one statement or declaration.
//!
//! No word is reserved: `end = 1` assigns to a variable.

use memopt_ir::{BinOp, IntPred};

use super::Mistake;
use super::lexer::{Token, TokenKind, tokenize};
use super::syntax::{Action, Arguments, Array, Expression, Func, Kind, Name, Operand, Param, Program, Statement};

/// The size of a program.
const SOURCE_BYTES: usize = 1 << 28;
/// The elements of a global array, which fill 1 GiB; more would not link in the usual code model.
const GLOBAL_ELEMENTS: i64 = 1 << 27;
/// The elements of a local array, which is on the stack.
const LOCAL_ELEMENTS: i64 = 1 << 16;

pub fn parse(source: &[u8]) -> Result<Program<'_>, Mistake> {
    if matches!(source, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return Err(Mistake::at(0, "this file is in UTF-16: save it as UTF-8"));
    } else if source.len() > SOURCE_BYTES {
        return Err(Mistake::at(0, "this file is too large: the limit is 256 MiB"));
    }
    let text = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let (mut program, mut open, mut tokens) = (Program::default(), None, Vec::new());
    let mut start = source.len() - text.len();
    for line in text.split(|&byte| byte == b'\n') {
        tokenize(source, start..start + line.len(), &mut tokens)?;
        Line { rest: &tokens, end: tokens.last().map_or(start, Token::end) }.add_to(&mut program, &mut open)?;
        start += line.len() + 1;
    }
    match open {
        Some(Func { name, .. }) => Err(Mistake::at(name.offset, format!("function '{}' has no 'end'", name.text))),
        None => Ok(program),
    }
}

/// The tokens of a line that have not been read yet.
struct Line<'t, 's> {
    rest: &'t [Token<'s>],
    end: usize,
}

impl<'s> Line<'_, 's> {
    /// `open` is the function that has not met its `end` yet.
    fn add_to(mut self, program: &mut Program<'s>, open: &mut Option<Func<'s>>) -> Result<(), Mistake> {
        let body = open.as_mut().map_or(&mut program.listing, |func| &mut func.body);
        while let Some(label) = self.label() {
            body.labels.push((label, body.statements.len()));
        }
        let start = self.offset();
        match self.keyword() {
            _ if self.rest.is_empty() => {}
            "func" if open.is_some() => return Err(Mistake::at(start, "expected 'end' before the next function")),
            "func" => *open = Some(self.skip().header()?),
            "end" => {
                self.skip();
                program.functions.push(open.take().ok_or_else(|| Mistake::at(start, "'end' is outside any function"))?);
            }
            "array" => match open {
                Some(func) => func.body.arrays.push(self.skip().array(LOCAL_ELEMENTS)?),
                None => program.arrays.push(self.skip().array(GLOBAL_ELEMENTS)?),
            },
            _ => {
                let statement = Statement { action: self.action()?, span: start..self.end };
                open.as_mut().map_or(&mut program.listing, |func| &mut func.body).statements.push(statement);
            }
        }
        match self.rest.first() {
            Some(extra) if binary_operator(extra.text).is_some() => {
                Err(Mistake::at(extra.offset, "a statement has at most one operator, and only in 'x = y op z'"))
            }
            Some(_) => Err(self.expected("the end of the line")),
            None => Ok(()),
        }
    }

    /// `name:`, `7:`, `7)`, `7.` or `(7)`
    fn label(&mut self) -> Option<Name<'s>> {
        let (token, length) = match (self.kind(0), self.text(0), self.text(1)) {
            (Some(TokenKind::Word), _, ":") | (Some(TokenKind::Number), _, ":" | ")" | ".") => (self.rest[0], 2),
            (_, "(", _) if self.kind(1) == Some(TokenKind::Number) && self.text(2) == ")" => (self.rest[1], 3),
            _ => return None,
        };
        self.rest = &self.rest[length..];
        Some(label_name(token))
    }

    /// `name(a, b[])`
    fn header(&mut self) -> Result<Func<'s>, Mistake> {
        let name = self.name("the function's name")?;
        let params = self.list(|line| {
            let name = line.name("the name of a parameter")?;
            let kind = if line.eat("[") { line.expect("]").map(|()| Kind::Array)? } else { Kind::Number };
            Ok(Param { name, kind })
        })?;
        Ok(Func { name, params, body: Default::default() })
    }

    /// `name[length]`
    fn array(&mut self, limit: i64) -> Result<Array<'s>, Mistake> {
        let name = self.name("the array's name")?;
        let offset = self.offset();
        match self.index()? {
            Operand::Number(length) if (1..=limit).contains(&length) => Ok(Array { name, length: length as u64 }),
            _ => Err(Mistake::at(offset, format!("the length of this array must be a number from 1 to {limit}"))),
        }
    }

    fn action(&mut self) -> Result<Action<'s>, Mistake> {
        Ok(match self.keyword() {
            "goto" => Action::Goto(self.target()?),
            "if" => self.skip().conditional(|condition| condition)?,
            "ifFalse" => self.skip().conditional(IntPred::inverse)?,
            "param" => Action::Param(self.skip().operand()?),
            "call" => self.skip().call(None)?,
            "return" if self.skip().rest.is_empty() => Action::Return(Operand::Number(0)),
            "return" => Action::Return(self.operand()?),
            "print" => Action::Print(self.skip().operand()?),
            _ => self.assignment()?,
        })
    }

    fn conditional(&mut self, sense: impl Fn(IntPred) -> IntPred) -> Result<Action<'s>, Mistake> {
        let left = self.operand()?;
        let (condition, right) = match comparison(self.text(0)).or((self.text(0) == "=").then_some(IntPred::Eq)) {
            Some(condition) => (condition, self.skip().operand()?),
            None => (IntPred::Ne, Operand::Number(0)),
        };
        Ok(Action::If { condition: sense(condition), left, right, target: self.target()? })
    }

    fn assignment(&mut self) -> Result<Action<'s>, Mistake> {
        let name = self.name("a statement")?;
        let index = if self.text(0) == "[" { Some(self.index()?) } else { None };
        if !self.eat(":=") {
            self.expect("=")?;
        }
        match index {
            Some(index) => Ok(Action::Store { array: name, index, value: self.operand()? }),
            None if self.text(0) == "call" && self.kind(1) == Some(TokenKind::Word) => self.skip().call(Some(name)),
            None => Ok(Action::Assign(name, self.expression()?)),
        }
    }

    fn expression(&mut self) -> Result<Expression<'s>, Mistake> {
        let (zero, is_before_operand) = (Operand::Number(0), self.kind(1).is_some_and(|kind| kind != TokenKind::Sign));
        Ok(match self.text(0) {
            "-" if self.kind(1) != Some(TokenKind::Number) => {
                Expression::Binary(BinOp::Sub, zero, self.skip().operand()?)
            }
            "minus" if is_before_operand => Expression::Binary(BinOp::Sub, zero, self.skip().operand()?),
            "!" => Expression::Compare(IntPred::Eq, self.skip().operand()?, zero),
            "~" => Expression::Binary(BinOp::Xor, self.skip().operand()?, Operand::Number(-1)),
            _ if self.text(1) == "[" => Expression::Element(self.name("an array")?, self.index()?),
            _ => {
                let left = self.operand()?;
                match (binary_operator(self.text(0)), comparison(self.text(0))) {
                    (Some(op), _) => Expression::Binary(op, left, self.skip().operand()?),
                    (_, Some(condition)) => Expression::Compare(condition, left, self.skip().operand()?),
                    _ => Expression::Copy(left),
                }
            }
        })
    }

    /// `f(x, y)`, or `f, 2` after two `param` statements.
    fn call(&mut self, result: Option<Name<'s>>) -> Result<Action<'s>, Mistake> {
        let callee = self.name("the name of a function")?;
        let args = if self.eat(",") {
            let count = self.text(0).parse().map_err(|_| self.expected("the number of arguments"))?;
            self.skip();
            Arguments::Pushed(count)
        } else {
            Arguments::Listed(self.list(Self::operand)?)
        };
        Ok(Action::Call { result, callee, args })
    }

    /// `goto name`, `goto 7` or `goto (7)`
    fn target(&mut self) -> Result<Name<'s>, Mistake> {
        self.expect("goto")?;
        let has_parentheses = self.eat("(");
        let token = self.rest.first().filter(|token| token.kind != TokenKind::Sign);
        let label = label_name(*token.ok_or_else(|| self.expected("a label or a line number"))?);
        self.skip();
        if has_parentheses {
            self.expect(")")?;
        }
        Ok(label)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Mistake>) -> Result<Vec<T>, Mistake> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected("',' or ')'"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn index(&mut self) -> Result<Operand<'s>, Mistake> {
        self.expect("[")?;
        let index = self.operand()?;
        self.expect("]").map(|()| index)
    }

    fn operand(&mut self) -> Result<Operand<'s>, Mistake> {
        let offset = self.offset();
        let sign = if self.kind(1) == Some(TokenKind::Number) && self.eat("-") { "-" } else { "" };
        if self.kind(0) != Some(TokenKind::Number) {
            return self.name("a name or a number").map(Operand::Name);
        }
        let number = format!("{sign}{}", self.text(0)).parse();
        self.skip();
        number.map(Operand::Number).map_err(|_| Mistake::at(offset, "this number does not fit in 64 bits"))
    }

    fn name(&mut self, what: &str) -> Result<Name<'s>, Mistake> {
        let token =
            *self.rest.first().filter(|token| token.kind == TokenKind::Word).ok_or_else(|| self.expected(what))?;
        self.skip();
        Ok(Name { text: token.text, offset: token.offset })
    }

    /// The first word, unless it is being assigned to.
    fn keyword(&self) -> &'s str {
        if matches!(self.text(1), "=" | ":=" | "[") { "" } else { self.text(0) }
    }

    fn text(&self, ahead: usize) -> &'s str {
        self.rest.get(ahead).map_or("", |token| token.text)
    }

    fn kind(&self, ahead: usize) -> Option<TokenKind> {
        self.rest.get(ahead).map(|token| token.kind)
    }

    fn offset(&self) -> usize {
        self.rest.first().map_or(self.end, |token| token.offset)
    }

    /// Moves past a token that has been looked at.
    fn skip(&mut self) -> &mut Self {
        self.rest = &self.rest[1..];
        self
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.text(0) == text;
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn expect(&mut self, text: &str) -> Result<(), Mistake> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("'{text}'"))) }
    }

    fn expected(&self, what: &str) -> Mistake {
        let found = self.rest.first().map_or("the end of the line".into(), |token| format!("'{}'", token.text));
        Mistake::at(self.offset(), format!("expected {what}, found {found}"))
    }
}

/// Line `007` is line `7`.
fn label_name(token: Token<'_>) -> Name<'_> {
    let zeros = token.text.len() - token.text.trim_start_matches('0').len();
    Name { text: &token.text[zeros.min(token.text.len() - 1)..], offset: token.offset }
}

fn binary_operator(sign: &str) -> Option<BinOp> {
    Some(match sign {
        "+" => BinOp::Add,
        "-" => BinOp::Sub,
        "*" => BinOp::Mul,
        "/" => BinOp::SDiv,
        "%" => BinOp::SRem,
        "&" => BinOp::And,
        "|" => BinOp::Or,
        "^" => BinOp::Xor,
        "<<" => BinOp::Shl,
        ">>" => BinOp::AShr,
        _ => return None,
    })
}

fn comparison(sign: &str) -> Option<IntPred> {
    Some(match sign {
        "==" => IntPred::Eq,
        "!=" => IntPred::Ne,
        "<" => IntPred::Slt,
        "<=" => IntPred::Sle,
        ">" => IntPred::Sgt,
        ">=" => IntPred::Sge,
        _ => return None,
    })
}
