//! Works out why Claude Code asks about a call, which its request does not say.
//!
//! An answer to the request overrides everything that a hook's allow leaves standing: its mode, an ask rule, another
//! hook, a protected path and its check on what `rm` removes. So whichever of these may apply counts.

use std::path::{Component, Path};

use sayso_protocol::{Action, Form, ToolCall};
use serde_json::Value;

use super::{grants, sources::Sources};
use crate::{Grounds, seam::describe::list};

/// Claude Code protects these files, beside many whose names start with a dot.
const PROTECTED_FILES: [&str; 4] = ["bunfig.toml", "lefthook.", "-wrapper.properties", "pyrightconfig.json"];
const UNPROTECTED_FOLDERS: [&str; 3] = [".github", ".local", ".venv"];
/// It has checks of its own for these programs, and after `cd` a path counts from elsewhere.
const CHECKED_PROGRAMS: [&str; 4] = ["rm", "rmdir", "cd", "pushd"];
/// With one of these in a command, its words do not tell which files it names.
const EXPANDING: [char; 7] = ['$', '`', '*', '?', '[', '{', '~'];
/// An organisation can make the tools of these servers ask, and keeps that setting in no file.
const CONNECTORS: &str = "claude_ai";

pub fn of(request: &Value, call: &ToolCall, sources: &Sources) -> Grounds {
    // sayso's allow is left out of the hook then, so the request is the only place to give it.
    if sources.may_rewrite(&call.tool) {
        return match grants::one_rule_would_spare(request) {
            true => Grounds::Routine,
            false => Grounds::Insists("one of your own hooks may rewrite such a call".into()),
        };
    }
    let mode = request["permission_mode"].as_str();
    let is_plain = matches!(mode, Some("default" | "acceptEdits" | "bypassPermissions"))
        && !call.leaves_sandbox()
        && !sources.may_ask(&call.tool)
        && !sources.layers.iter().any(|layer| settings_may_ask(&layer["permissions"], call))
        && passes_its_own_checks(call, sources);
    if is_plain { Grounds::UnlessAllowed } else { Grounds::AfterHook }
}

fn settings_may_ask(permissions: &Value, call: &ToolCall) -> bool {
    let guards_reads = permissions["blockReadsOutsideWorkingDirectories"] == true;
    list(&permissions["ask"]).iter().any(|rule| rule.as_str().is_none_or(|rule| may_match(rule, call)))
        || guards_reads && matches!(call.action, Action::Read { .. })
}

/// Only a command's rule is looked into, and only as far as its first word.
fn may_match(rule: &str, call: &ToolCall) -> bool {
    let (name, content) = rule.trim().split_once('(').unwrap_or((rule.trim(), ""));
    let is_about_files = matches!(name, "Read" | "Edit" | "Write") && !matches!(call.action, Action::Mcp { .. });
    let names_tool = call.tool.starts_with(name.split('*').next().unwrap_or_default());
    let first_word = content.split(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
    // A rule such as `Bash(run_in_background:true)` is about an argument of the tool.
    let is_about_argument = content.split_once(':').is_some_and(|(word, rest)| !word.contains(' ') && rest != "*)");
    let fits = is_about_argument || call.command().is_none_or(|command| unquoted(command).contains(first_word));
    is_about_files || names_tool && fits
}

fn passes_its_own_checks(call: &ToolCall, sources: &Sources) -> bool {
    let Some(folder) = &call.folder else { return false };
    let is_ordinary = |path: &Path| !may_be_protected(folder, path, sources);
    match &call.action {
        Action::Shell(shell) => {
            let text = unquoted(&shell.text);
            let mut words = text.split(|it: char| it.is_whitespace() || ";&|<>()=".contains(it));
            let is_checked = |word: &str| CHECKED_PROGRAMS.iter().any(|it| word.rsplit('/').next() == Some(it));
            shell.form == Form::Script
                && !text.contains(EXPANDING)
                && words.all(|word| !is_checked(word) && is_ordinary(word.as_ref()))
        }
        Action::Edit { paths, .. } => paths.iter().all(|path| is_ordinary(path)),
        Action::Read { .. } | Action::Fetch { .. } => true,
        Action::Mcp { server, .. } => !server.starts_with(CONNECTORS),
        Action::Converse { .. } | Action::Other { .. } => false,
    }
}

fn may_be_protected(folder: &Path, path: &Path, sources: &Sources) -> bool {
    let path = folder.join(path);
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    let names: Vec<_> = names.map(|name| name.as_os_str().to_string_lossy().to_lowercase()).collect();
    let is_guarded = |(at, name): (usize, &String)| {
        let holds_worktrees = name == ".claude" && names.get(at + 1).is_some_and(|next| next == "worktrees");
        let is_hidden = name.starts_with('.') && !holds_worktrees && !UNPROTECTED_FOLDERS.contains(&name.as_str());
        is_hidden || PROTECTED_FILES.iter().any(|file| name.contains(file))
    };
    names.iter().enumerate().any(is_guarded)
        || path.ancestors().take_while(|above| !folder.starts_with(above)).any(Path::is_symlink)
        || sources.plugins.iter().any(|plugin| sayso_system::normalized(&path).starts_with(plugin))
}

fn unquoted(command: &str) -> String {
    command.replace("\\\n", "").replace(['\'', '"', '\\'], "")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::tools, *};

    fn lacks_only_an_allow(mode: &str, tool: &str, input: Value, settings: Value) -> bool {
        let shop = tempfile::Builder::new().prefix("shop").tempdir().unwrap();
        std::os::unix::fs::symlink("bunfig.toml", shop.path().join("link")).unwrap();
        let request = json!({"permission_mode": mode, "cwd": shop.path(), "tool_name": tool, "tool_input": input});
        let sources = Sources { layers: vec![settings], plugins: vec![shop.path().join("mod")], folders: Vec::new() };
        of(&request, &tools::call(&request, None).unwrap(), &sources) == Grounds::UnlessAllowed
    }

    #[test]
    fn what_claude_code_checks_itself_is_for_a_person() {
        let runs = |command| lacks_only_an_allow("default", "Bash", json!({"command": command}), Value::Null);
        assert!(runs("./check.sh --all 2>&1 | tail -3") && runs("git push origin fix"));
        for command in ["rm -r .", "cd a && make", "make >.husky/a", "touch bun'fig'.toml", "touch link", "cp a $B"] {
            assert!(!runs(command), "{command}");
        }
        let edits = |path| lacks_only_an_allow("acceptEdits", "Write", json!({"file_path": path}), Value::Null);
        assert!(edits("src/a.rs") && edits(".github/ci.yml") && edits(".claude/worktrees/a/b"));
        for path in [".VSCode/a", ".claude/worktrees/a/.git", "a/gradle-wrapper.properties", "link", "mod/a.js"] {
            assert!(!edits(path), "{path}");
        }
        let unsandboxed = json!({"command": "make", "dangerouslyDisableSandbox": true});
        assert!(!lacks_only_an_allow("default", "Bash", unsandboxed, Value::Null));
        assert!(lacks_only_an_allow("default", "mcp__notes__save", json!({}), Value::Null));
        assert!(!lacks_only_an_allow("default", "mcp__claude_ai_Mail__send", json!({}), Value::Null));
    }

    #[test]
    fn a_mode_a_rule_or_a_hook_that_may_ask_is_for_a_person() {
        let makes = |mode, settings| lacks_only_an_allow(mode, "Bash", json!({"command": "ls; ma'ke' a"}), settings);
        assert!(!makes("plan", Value::Null) && !makes("auto", Value::Null));
        let asking = |rule| json!({"permissions": {"ask": [rule]}});
        for rule in ["Bash", "*", "Bash(make:*)", "Bash(* a)", "Bash(timeout:9)", "Edit(docs/**)"] {
            assert!(!makes("default", asking(rule)), "{rule}");
        }
        for rule in ["Bash(git push:*)", "Bash(npm:*)", "WebFetch", "mcp__db"] {
            assert!(makes("default", asking(rule)), "{rule}");
        }
        assert!(!lacks_only_an_allow("default", "mcp__db__drop", json!({}), asking("mcp__db")));
        assert!(!makes("default", json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "prompt"}]}]}})));
    }
}
