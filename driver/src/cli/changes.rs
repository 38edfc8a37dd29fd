//! `-print-changed`: compares the text from before a run of a pass with the text after it.

use super::flags::ChangeStyle;
use super::report::say;

pub(super) struct Changes {
    style: ChangeStyle,
    /// The text from before the running pass.
    before: String,
}

impl Changes {
    pub fn new(style: ChangeStyle, module_text: impl FnOnce() -> String) -> Self {
        let changes = Self { style, before: String::new() };
        if changes.is_verbose() {
            say(format!("*** IR Dump At Start ***\n{}", module_text()));
        }
        changes
    }

    fn is_verbose(&self) -> bool {
        matches!(self.style, ChangeStyle::Verbose | ChangeStyle::Diff)
    }

    pub fn before_pass(&mut self, text: String) {
        self.before = text;
    }

    /// `subject` is a function's name, or `[module]`.
    pub fn after_pass(&self, pass: &str, subject: &str, after: &str) {
        if after == self.before {
            if self.is_verbose() {
                say(format!("*** IR Dump After {pass} on {subject} omitted because no change ***\n"));
            }
            return;
        }
        let mark = |change: similar::Change<&str>| format!("{}{}", change.tag(), change.value());
        let shown = match self.style {
            ChangeStyle::Verbose | ChangeStyle::Quiet => after.to_owned(),
            ChangeStyle::Diff | ChangeStyle::DiffQuiet => {
                similar::TextDiff::from_lines(self.before.as_str(), after).iter_all_changes().map(mark).collect()
            }
        };
        say(format!("*** IR Dump After {pass} on {subject} ***\n{shown}"));
    }
}
