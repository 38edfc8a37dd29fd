//! Reads `instcombine`'s table of rules, whose first lines describe its language, and infers the width of each term.
//!
//! The matcher and the proofs are both made from what this file reads, so they are about the same rules.

use std::collections::HashMap;

/// A set of terms that have the same width. Class 0 is `i1`.
pub type Class = usize;

#[derive(Clone, PartialEq, Debug)]
pub enum Kind {
    /// Any value: `x`.
    Variable,
    /// Any constant: `C`.
    Constant,
    /// A number, `MIN`, `MAX` or `BITS`.
    Literal,
    /// An operator or a function.
    Apply,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Term {
    pub kind: Kind,
    pub name: String,
    pub flags: Vec<String>,
    pub args: Vec<Term>,
    /// Whether it was written in square brackets, and so must have one use.
    pub is_single_use: bool,
    pub class: Class,
}

pub struct Rule {
    pub text: String,
    pub pattern: Term,
    pub replacement: Term,
    pub conditions: Vec<Term>,
}

pub const COMPARISONS: [&str; 10] = ["==", "!=", ">u", ">=u", "<u", "<=u", ">s", ">=s", "<s", "<=s"];
pub const CASTS: [&str; 3] = ["zext", "sext", "trunc"];

impl Term {
    /// Whether its value is known while the optimizer runs.
    pub fn is_constant(&self) -> bool {
        self.kind != Kind::Variable && self.args.iter().all(Self::is_constant)
    }

    /// It and all the terms in it.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.args.iter().flat_map(Self::all)).collect()
    }
}

/// The rules of the table, with each family written out.
pub fn read(table: &str) -> Vec<Rule> {
    let mut rules = Vec::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (members, rule) = line.strip_prefix("for ").and_then(|rest| rest.split_once(" : ")).unwrap_or(("_", line));
        for member in members.split_whitespace() {
            let fill = |text: String, (place, word): (usize, &str)| text.replace(&format!("${}", place + 1), word);
            rules.push(read_rule(member.split(',').enumerate().fold(rule.trim().to_owned(), fill)));
        }
    }
    rules
}

fn read_rule(text: String) -> Rule {
    let spaced = "()[],".chars().fold(text.clone(), |text, mark| text.replace(mark, &format!(" {mark} ")));
    let mut reader =
        Reader { words: spaced.split_whitespace().rev().collect(), parents: vec![0], names: HashMap::new() };
    let mut pattern = reader.term();
    assert_eq!(reader.words.pop(), Some("=>"), "in {text}");
    let mut replacement = reader.term();
    reader.unify(pattern.class, replacement.class);
    let mut conditions = Vec::new();
    while let Some(word) = reader.words.pop() {
        assert_eq!(word, if conditions.is_empty() { "if" } else { "," }, "in {text}");
        conditions.push(reader.term());
    }
    conditions.iter_mut().chain([&mut pattern, &mut replacement]).for_each(|term| reader.settle(term));
    // Each use of an `undef` may be another number, which the proofs do not model.
    let variables: Vec<&Term> = replacement.all().into_iter().filter(|term| term.kind == Kind::Variable).collect();
    let is_repeated = |(place, term): (usize, &&Term)| variables[..place].iter().any(|other| other.name == term.name);
    assert!(!variables.iter().enumerate().any(is_repeated), "a replacement uses a variable twice in {text}");
    Rule { text, pattern, replacement, conditions }
}

struct Reader<'a> {
    /// What is left, last word first.
    words: Vec<&'a str>,
    /// A union-find forest of classes.
    parents: Vec<Class>,
    names: HashMap<&'a str, Class>,
}

impl Reader<'_> {
    fn term(&mut self) -> Term {
        let left = self.operand();
        match self.words.last() {
            None | Some(&(")" | "]" | "," | "=>" | "if")) => left,
            Some(&operator) => {
                self.words.pop();
                let right = self.operand();
                self.apply(operator, vec![left, right])
            }
        }
    }

    fn operand(&mut self) -> Term {
        let word = self.words.pop().expect("a term has an operand");
        if word == "(" || word == "[" {
            let inner = self.term();
            assert_eq!(self.words.pop(), Some(if word == "(" { ")" } else { "]" }));
            return Term { is_single_use: word == "[", ..inner };
        }
        if self.words.last() == Some(&"(") {
            let mut args = Vec::new();
            while self.words.pop() != Some(")") {
                args.push(self.term());
            }
            return self.apply(word, args);
        }
        let fresh = self.fresh();
        let (kind, name, class) = match word {
            "true" => (Kind::Literal, "1", 0),
            "false" => (Kind::Literal, "0", 0),
            _ if word.parse::<i64>().is_ok() || ["MIN", "MAX", "BITS"].contains(&word) => (Kind::Literal, word, fresh),
            _ => {
                let kind = if word.starts_with(char::is_uppercase) { Kind::Constant } else { Kind::Variable };
                // By custom, these names are conditions.
                (kind, word, if ["p", "q"].contains(&word) { 0 } else { *self.names.entry(word).or_insert(fresh) })
            }
        };
        Term { kind, name: name.into(), flags: Vec::new(), args: Vec::new(), is_single_use: false, class }
    }

    fn apply(&mut self, word: &str, args: Vec<Term>) -> Term {
        let mut parts = word.split('.').map(String::from);
        let name = parts.next().expect("a word is not empty");
        let (first, last) = (args[0].class, args[args.len() - 1].class);
        let class = match name.as_str() {
            "fits_u" | "fits_s" | "shifts" | "wide" | "nonneg" | "pow2" | "legal" | "defined" => 0,
            "select" => {
                self.unify(first, 0);
                self.unify(args[1].class, last)
            }
            name if CASTS.contains(&name) => self.fresh(),
            name if COMPARISONS.contains(&name) || name == "disjoint" => {
                self.unify(first, last);
                0
            }
            _ => self.unify(first, last),
        };
        Term { kind: Kind::Apply, name, flags: parts.collect(), args, is_single_use: false, class }
    }

    fn fresh(&mut self) -> Class {
        self.parents.push(self.parents.len());
        self.parents.len() - 1
    }

    fn find(&self, class: Class) -> Class {
        if self.parents[class] == class { class } else { self.find(self.parents[class]) }
    }

    fn unify(&mut self, a: Class, b: Class) -> Class {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b)] = a.min(b);
        a.min(b)
    }

    fn settle(&self, term: &mut Term) {
        term.class = self.find(term.class);
        term.args.iter_mut().for_each(|arg| self.settle(arg));
    }
}
