//! What passes say about their work: statistics and remarks.

pub(crate) mod missed;
pub(crate) mod outcome;
pub(crate) mod progress;
pub(crate) mod removals;

use std::fmt;

use memopt_ir::{Function, Global, Inst};

use crate::Missed;

/// One transformation of one pass, counted each time that it fires.
#[derive(Debug)]
pub struct Statistic {
    /// The pass.
    pub pass: &'static str,
    /// What is counted, as a plural: "loads forwarded from a store".
    pub what: &'static str,
    /// A word for it that is unique in the pass: `FROM_STORE`.
    pub name: &'static str,
}

/// Declares a pass's statistics, and `STATISTICS`, the list of them.
macro_rules! statistics {
    ($pass:literal { $($name:ident $what:literal,)* }) => {
        $(static $name: $crate::Statistic = $crate::Statistic { pass: $pass, what: $what, name: stringify!($name) };)*
        static STATISTICS: &[&$crate::Statistic] = &[$(&$name),*];
    };
}
pub(crate) use statistics;

/// What a remark says.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum RemarkKind {
    /// This transformation fired.
    Passed(&'static Statistic),
    /// The instruction was left alone, for this reason.
    Missed(Missed),
    /// In one run of the pass, this transformation fired so many times. The remark is on no one instruction.
    Counted(&'static Statistic, u32),
    /// The dead memset that was removed cleared a local buffer after its last use, perhaps of a secret.
    WipeRemoved,
}

impl RemarkKind {
    /// A word for programs to match on, such as `FromStore` or `ClobberedBy`.
    pub fn name(&self) -> String {
        let capitalized = |word: &str| word[..1].to_owned() + &word[1..].to_lowercase();
        match self {
            Self::Passed(statistic) | Self::Counted(statistic, _) => {
                statistic.name.split('_').map(capitalized).collect()
            }
            Self::Missed(reason) => format!("{reason:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
            Self::WipeRemoved => "WipeRemoved".into(),
        }
    }
}

/// The remark in words. A [culprit](Missed::culprit), if there is one, completes the sentence.
impl fmt::Display for RemarkKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed(statistic) => f.write_str(statistic.what),
            Self::Missed(reason) => write!(f, "kept, because {}", reason.describe()),
            Self::Counted(statistic, times) => write!(f, "{}: {times}", statistic.what),
            Self::WipeRemoved => {
                f.write_str("this memset wipes a local buffer, and is deleted because nothing reads it")
            }
        }
    }
}

/// A pass's word on one instruction, which may since have been erased.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// The pass.
    pub pass: &'static str,
    /// The function that the instruction belongs to.
    pub function: Global,
    /// The instruction, unless the remark is a count.
    pub inst: Option<Inst>,
    /// What happened to it.
    pub kind: RemarkKind,
}

/// Collects the statistics and remarks of the passes that run on one function.
pub struct Report {
    pass: &'static str,
    pub(crate) counts: Vec<(&'static Statistic, u64)>,
    /// `None` when nobody wants remarks.
    pub(crate) remarks: Option<Vec<Remark>>,
    /// Where the running pass's counts are among the remarks.
    counted: Vec<usize>,
    function: Global,
}

impl Report {
    pub(crate) fn new(func: &Function, wants_remarks: bool) -> Self {
        let remarks = wants_remarks.then(Vec::new);
        Self { pass: "", counts: Vec::new(), remarks, counted: Vec::new(), function: func.global() }
    }

    /// Starts a run of `pass`.
    pub(crate) fn start(&mut self, pass: &'static str) {
        self.pass = pass;
        self.counted.clear();
    }

    /// Whether remarks are kept, so that it is worth finding a reason that the pass does not need itself.
    #[inline]
    pub fn wants_remarks(&self) -> bool {
        self.remarks.is_some()
    }

    /// Counts a transformation that is too small or too common for a remark of its own.
    #[inline]
    pub fn count(&mut self, statistic: &'static Statistic) {
        add_count(&mut self.counts, statistic, 1);
        if self.wants_remarks() {
            self.remark_on_count(statistic);
        }
    }

    #[cold]
    fn remark_on_count(&mut self, statistic: &'static Statistic) {
        let remarks = self.remarks.get_or_insert_default();
        for &place in &self.counted {
            if let RemarkKind::Counted(counted, times) = &mut remarks[place].kind
                && std::ptr::eq(*counted, statistic)
            {
                return *times += 1;
            }
        }
        self.counted.push(remarks.len());
        let kind = RemarkKind::Counted(statistic, 1);
        remarks.push(Remark { pass: self.pass, function: self.function, inst: None, kind });
    }

    /// Counts a transformation of `inst`, and remarks on it.
    #[inline]
    pub fn passed(&mut self, statistic: &'static Statistic, inst: Inst) {
        add_count(&mut self.counts, statistic, 1);
        self.remark(inst, RemarkKind::Passed(statistic));
    }

    /// Remarks on why `inst` stays.
    #[inline]
    pub fn missed(&mut self, inst: Inst, reason: Missed) {
        self.remark(inst, RemarkKind::Missed(reason));
    }

    #[inline]
    pub(crate) fn remark(&mut self, inst: Inst, kind: RemarkKind) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push(Remark { pass: self.pass, function: self.function, inst: Some(inst), kind });
        }
    }
}

#[inline]
pub(crate) fn add_count(counts: &mut Vec<(&'static Statistic, u64)>, statistic: &'static Statistic, count: u64) {
    match counts.iter_mut().find(|entry| std::ptr::eq(entry.0, statistic)) {
        Some(entry) => entry.1 += count,
        None => counts.push((statistic, count)),
    }
}
