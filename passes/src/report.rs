//! What passes say about their work: statistics and remarks.

use memopt_ir::{Function, Global, Inst};

use crate::Missed;

/// One transformation of one pass, counted each time that it fires.
#[derive(Debug)]
pub struct Statistic {
    /// The pass.
    pub pass: &'static str,
    /// What is counted, as a plural: "loads forwarded from a store".
    pub what: &'static str,
}

/// Declares a pass's statistics, and `STATISTICS`, the list of them.
macro_rules! statistics {
    ($pass:literal { $($name:ident $what:literal,)* }) => {
        $(static $name: $crate::Statistic = $crate::Statistic { pass: $pass, what: $what };)*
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
}

/// A pass's word on one instruction, which may since have been erased.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// The pass.
    pub pass: &'static str,
    /// The function that the instruction belongs to.
    pub function: Global,
    /// The instruction.
    pub inst: Inst,
    /// What happened to it.
    pub kind: RemarkKind,
}

/// Collects the statistics and remarks of the passes that run on one function.
pub struct Report {
    pub(crate) pass: &'static str,
    pub(crate) counts: Vec<(&'static Statistic, u64)>,
    /// `None` when nobody wants remarks.
    pub(crate) remarks: Option<Vec<Remark>>,
    function: Global,
}

impl Report {
    pub(crate) fn new(func: &Function, wants_remarks: bool) -> Self {
        Self { pass: "", counts: Vec::new(), remarks: wants_remarks.then(Vec::new), function: func.global() }
    }

    /// Whether remarks are kept, so that it is worth finding a reason that the pass does not need itself.
    #[inline]
    pub fn wants_remarks(&self) -> bool {
        self.remarks.is_some()
    }

    /// Counts a transformation that is too small or too common for a remark.
    #[inline]
    pub fn count(&mut self, statistic: &'static Statistic) {
        add_count(&mut self.counts, statistic, 1);
    }

    /// Counts a transformation of `inst`, and remarks on it.
    #[inline]
    pub fn passed(&mut self, statistic: &'static Statistic, inst: Inst) {
        self.count(statistic);
        self.remark(inst, RemarkKind::Passed(statistic));
    }

    /// Remarks on why `inst` stays.
    #[inline]
    pub fn missed(&mut self, inst: Inst, reason: Missed) {
        self.remark(inst, RemarkKind::Missed(reason));
    }

    #[inline]
    fn remark(&mut self, inst: Inst, kind: RemarkKind) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push(Remark { pass: self.pass, function: self.function, inst, kind });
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
