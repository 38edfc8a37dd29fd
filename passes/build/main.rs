//! Compiles `instcombine`'s table of rules to Rust: a function for each rule, and a `match` that picks those to try.

mod rules;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::{env, fs, path::Path};

use self::rules::{CASTS, COMPARISONS, Class, Kind, Rule, Term};

const TABLE: &str = "src/transforms/scalar/instcombine/rules.txt";

fn main() {
    println!("cargo::rerun-if-changed={TABLE}");
    println!("cargo::rerun-if-changed=build");
    let (mut code, mut by_root) = (String::new(), BTreeMap::<String, String>::new());
    let rules = rules::read(&fs::read_to_string(TABLE).expect("the table is in the crate"));
    for (number, (rule, pattern)) in
        rules.iter().flat_map(|it| commuted(&it.pattern).into_iter().map(move |p| (it, p))).enumerate()
    {
        let body = Matcher::default().compile(rule, &pattern);
        _ = writeln!(
            code,
            "// {}\nfn rule{number}(m: &mut Combiner, root: Value) -> Option<Value> {{\n{body}}}",
            rule.text
        );
        let attempts = by_root.entry(shape(&pattern)).or_default();
        attempts.push_str("if ");
        for (place, arg) in pattern.args.iter().enumerate().filter(|(_, arg)| arg.kind != Kind::Variable) {
            _ = write!(attempts, "matches!(operands[{place}], {}) && ", shape(arg));
        }
        _ = writeln!(attempts, "let Some(new) = rule{number}(m, root) {{ return Some(new); }}");
    }
    code.push_str(
        "fn try_rules(m: &mut Combiner, root: Value, shape: Shape, operands: [Shape; 3]) -> Option<Value> {\n",
    );
    code.push_str("match shape {\n");
    by_root.iter().for_each(|(root, attempts)| _ = writeln!(code, "{root} => {{\n{attempts}}}"));
    code.push_str("_ => {}\n}\nNone\n}\n");
    let folder = env::var_os("OUT_DIR").expect("cargo runs this script");
    fs::write(Path::new(&folder).join("rules.rs"), code).expect("cargo's folder can be written");
}

/// The pattern with the operands of each commutative operator, and of each comparison, in both orders. Constants are
/// always on the right.
fn commuted(term: &Term) -> Vec<Term> {
    let mut variants = vec![term.clone()];
    for (place, arg) in term.args.iter().enumerate() {
        let with = |variant: &Term, choice: Term| {
            let mut new = variant.clone();
            new.args[place] = choice;
            new
        };
        variants = variants.iter().flat_map(|variant| commuted(arg).into_iter().map(|it| with(variant, it))).collect();
    }
    let mirrored = match term.name.as_str() {
        "+" | "*" | "&" | "|" | "^" | "==" | "!=" | "umin" | "umax" | "smin" | "smax" => term.name.clone(),
        name if COMPARISONS.contains(&name) && name.starts_with('<') => name.replace('<', ">"),
        name if COMPARISONS.contains(&name) => name.replace('>', "<"),
        _ => return variants,
    };
    if !term.args[1].is_constant() {
        let swap =
            |it: &Term| Term { name: mirrored.clone(), args: it.args.iter().rev().cloned().collect(), ..it.clone() };
        variants.extend(variants.iter().map(swap).collect::<Vec<_>>());
    }
    variants
}

fn shape(term: &Term) -> String {
    const NAMES: &str = "+ Add,- Sub,* Mul,/u UDiv,/s SDiv,%u URem,%s SRem,<< Shl,>>u LShr,>>s AShr,& And,| Or,^ Xor,\
        == Eq,!= Ne,>u Ugt,>=u Uge,<u Ult,<=u Ule,>s Sgt,>=s Sge,<s Slt,<=s Sle,zext ZExt,sext SExt,trunc Trunc,\
        umin UMin,umax UMax,smin SMin,smax SMax,abs Abs,usubsat USubSat";
    let name = term.name.as_str();
    let variant = || NAMES.split(',').find_map(|entry| entry.strip_prefix(name)?.strip_prefix(' ')).expect(name);
    match name {
        _ if term.kind != Kind::Apply => "Shape::Constant".into(),
        "select" => "Shape::Select".into(),
        _ if CASTS.contains(&name) => format!("Shape::Cast(CastOp::{})", variant()),
        _ if COMPARISONS.contains(&name) => format!("Shape::Compare(IntPred::{})", variant()),
        _ if name.starts_with(char::is_alphabetic) => format!("Shape::Call(Intrinsic::{})", variant()),
        _ => format!("Shape::Binary(BinOp::{})", variant()),
    }
}

fn flags(term: &Term) -> String {
    term.flags.iter().fold("Flags::NONE".into(), |all, flag| format!("{all} | Flags::{}", flag.to_uppercase()))
}

/// Writes the body of one rule's function. Each line either binds a name or gives up with `?`.
#[derive(Default)]
struct Matcher {
    code: String,
    bound: HashMap<String, String>,
    widths: HashSet<Class>,
    temporaries: usize,
}

impl Matcher {
    fn compile(mut self, rule: &Rule, pattern: &Term) -> String {
        self.code.push_str("let w0 = 1u32;\n");
        self.widths.insert(0);
        self.match_term(pattern, "root", true);
        for condition in &rule.conditions {
            let test = self.condition(condition);
            _ = writeln!(self.code, "require({test})?;");
        }
        // Every constant is computed, and may fail, before the first instruction is added.
        let result = self.build(&rule.replacement);
        format!("{}Some({result})\n", self.code)
    }

    fn bind(&mut self, expression: &str) -> String {
        self.temporaries += 1;
        _ = writeln!(self.code, "let t{} = {expression};", self.temporaries);
        format!("t{}", self.temporaries)
    }

    /// `is_width_free` says that the IR's typing rules do not tie the width of `value` to one that has been read.
    fn match_term(&mut self, term: &Term, value: &str, is_width_free: bool) {
        let class = term.class;
        if self.widths.insert(class) {
            _ = writeln!(self.code, "let w{class} = m.width({value})?;");
        } else if is_width_free {
            _ = writeln!(self.code, "require(m.width({value})? == w{class})?;");
        }
        let found = match term.kind {
            Kind::Variable => value.to_owned(),
            Kind::Constant | Kind::Literal => self.bind(&format!("m.ctx.as_int({value})?")),
            Kind::Apply => {
                let operands = self.bind(&format!("m.operands({value}, {}, {})?", shape(term), flags(term)));
                if term.is_single_use {
                    _ = writeln!(self.code, "m.func.single_user({value})?;");
                }
                let changes_width = CASTS.contains(&&*term.name) || COMPARISONS.contains(&&*term.name);
                for (place, arg) in term.args.iter().enumerate() {
                    self.match_term(arg, &format!("{operands}[{place}]"), changes_width && place == 0);
                }
                return;
            }
        };
        if term.kind == Kind::Literal || self.bound.contains_key(&term.name) {
            let expected =
                if term.kind == Kind::Variable { self.bound[&term.name].clone() } else { self.evaluate(term) };
            _ = writeln!(self.code, "require({found} == {expected})?;");
        } else {
            self.bound.insert(term.name.clone(), found);
        }
    }

    /// An expression for the `Int` that a constant term is.
    fn evaluate(&mut self, term: &Term) -> String {
        let (args, width): (Vec<String>, _) =
            (term.args.iter().map(|arg| self.evaluate(arg)).collect(), format!("w{}", term.class));
        self.bind(&match term.name.as_str() {
            _ if term.kind == Kind::Constant => return self.bound[&term.name].clone(),
            "MIN" => format!("Int::new(1 << ({width} - 1), {width})"),
            "MAX" => format!("Int::new((1 << ({width} - 1)) - 1, {width})"),
            "BITS" => format!("Int::new({width}.into(), {width})"),
            number if term.kind == Kind::Literal => format!("Int::new({number}i128 as u128, {width})"),
            "log2" => format!("log2({})?", args[0]),
            "pow2" => format!("Int::new(log2({}).is_some().into(), 1)", args[0]),
            _ => format!("evaluate({}, {}, {width}, &[{}])?", shape(term), flags(term), args.join(", ")),
        })
    }

    fn known(&mut self, term: &Term) -> String {
        if term.is_constant() {
            return format!("Known::exactly({}.unsigned() as u64, w{})", self.evaluate(term), term.class);
        }
        format!("m.known({}, w{})", self.bound[&term.name], term.class)
    }

    fn condition(&mut self, term: &Term) -> String {
        let (first, last) = (&term.args[0], &term.args[term.args.len() - 1]);
        match term.name.as_str() {
            "wide" => format!("w{} > 1", first.class),
            "shifts" => format!("{}.unsigned() < w{}.into()", self.evaluate(first), last.class),
            "legal" => format!("m.is_legal(w{})", first.class),
            "defined" => format!("is_well_defined(m.ctx, m.func, {})", self.bound[&first.name]),
            "nonneg" => format!("{}.smin >= 0", self.known(first)),
            "disjoint" => format!("{}.possible_ones() & {}.possible_ones() == 0", self.known(first), self.known(last)),
            "fits_u" => {
                format!("Int::new({0}.unsigned(), w{1}).unsigned() == {0}.unsigned()", self.evaluate(first), last.class)
            }
            "fits_s" => format!(
                "Int::new({0}.signed() as u128, w{1}).signed() == {0}.signed()",
                self.evaluate(first),
                last.class
            ),
            _ => format!("{}.unsigned() == 1", self.evaluate(term)),
        }
    }

    /// An expression that adds the instructions of `term`, and gives its `Value`.
    fn build(&mut self, term: &Term) -> String {
        if term.is_constant() {
            return format!("m.constant({})", self.evaluate(term));
        }
        if term.kind == Kind::Variable {
            return self.bound[&term.name].clone();
        }
        let args: Vec<String> = term.args.iter().map(|arg| self.build(arg)).collect();
        format!(
            "{{ let args = [{}]; m.emit({}, {}, w{}, &args) }}",
            args.join(", "),
            shape(term),
            flags(term),
            term.class
        )
    }
}
