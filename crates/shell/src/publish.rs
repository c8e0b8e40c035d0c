//! Whether a command gives CI something new to run.

use crate::script::{Call, Script};

impl Script {
    /// Whether it holds a real `git push` or `gh pr create`: no dry run, and no mere deletion of a branch.
    pub fn publishes(&self) -> bool {
        self.calls.iter().any(|call| !is_dry_run(call) && !call.arguments.has("-h --help") && sends(call))
    }
}

fn is_dry_run(call: &Call) -> bool {
    call.arguments.has("--dry-run") && !call.arguments.flags.iter().any(|flag| flag.spells("--no-dry-run"))
}

fn sends(call: &Call) -> bool {
    let arguments = &call.arguments;
    match (call.program.as_str(), arguments.operand(0), arguments.operand(1)) {
        ("gh", "pr", "create" | "new") => !arguments.has("-w --web"),
        ("git", "push", _) => {
            // `git push origin :old new` deletes one branch and pushes another.
            let refspecs = arguments.operands.get(2..).unwrap_or_default();
            let deletions = refspecs.iter().filter(|refspec| refspec.text.starts_with(':')).count();
            !arguments.has("--delete") || (0 < deletions && deletions < refspecs.len())
        }
        _ => false,
    }
}
