//! Turns the plugin's description of a tool call into a typed call.
//!
//! The plugin of a session that an earlier release started gives only the tool and its arguments.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Shell, ToolCall, mcp_names};
use serde_json::Value;

use super::patch;
use crate::{
    Phase, ToolEvent,
    seam::{
        describe::{self, list, text},
        edits::Before,
        searches,
    },
};

pub const TERMINAL: &str = "terminal";
/// These tools change nothing outside the conversation. A subagent's own calls come through the hook one by one.
const CONVERSING: [&str; 15] = [
    "browser_get_images",
    "browser_scroll",
    "browser_snapshot",
    "browser_vision",
    "clarify",
    "delegate_task",
    "read_terminal",
    "session_search",
    "skill_view",
    "skills_list",
    "todo",
    "tool_describe",
    "tool_search",
    "web_search",
    "x_search",
];
/// These actions of the tool `process` look at a background command of Hermes's own, or end it. The others type into it.
const WATCHING: [&str; 5] = ["kill", "list", "log", "poll", "wait"];

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["event"].as_str()? {
        "before" => Phase::Before,
        "after" => Phase::After { failed: payload["failed"] == true },
        _ => return None,
    };
    Some(ToolEvent { phase, call: call(payload, phase)? })
}

pub fn call(described: &Value, phase: Phase) -> Option<ToolCall> {
    let (tool, args) = (text(&described["tool"])?, &described["args"]);
    let absolute = |value: &Value| text(value).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder =
        absolute(described.get("folder").unwrap_or(if tool == TERMINAL { &args["workdir"] } else { &Value::Null }));
    let files = Files { folder: folder.as_deref(), home: absolute(&described["home"]), phase };
    let arguments = || describe::arguments(args).unwrap_or_default();
    let action = match tool.as_str() {
        TERMINAL => shell(args),
        "write_file" => files.edit(args, |_| args["content"].as_str().map(String::from)),
        "patch" if args["mode"] == "patch" => args["patch"].as_str().and_then(|patch| files.patch(patch)),
        "patch" => files.edit(args, |old| replaced(old?, args)),
        "read_file" => text(&args["path"]).map(|name| files.read(&name)),
        "search_files" => Some(files.search(args)),
        "memory" => memory(args, absolute(&described["own_folder"]), phase),
        "vision_analyze" => text(&args["image_url"]).map(|place| files.read_or_fetch(place)),
        "video_analyze" => text(&args["video_url"]).map(|place| files.read_or_fetch(place)),
        "web_extract" => fetch(&args["urls"]),
        "browser_navigate" => fetch(&args["url"]),
        "process" if WATCHING.iter().any(|it| args["action"] == *it) => {
            Some(Action::Converse { arguments: arguments() })
        }
        name if CONVERSING.contains(&name) => Some(Action::Converse { arguments: arguments() }),
        name => mcp_names(name).map(|(server, tool)| Action::Mcp {
            server: server.into(),
            tool: tool.into(),
            arguments: arguments(),
        }),
    };
    let action = action.unwrap_or_else(|| Action::Other { arguments: arguments() });
    // Such a path counts from somebody's home, and so not from the folder.
    let is_in_unknown_home = action.paths().iter().any(|path| path.to_string_lossy().starts_with('~'));
    let folder = folder.filter(|_| !is_in_unknown_home);
    Some(ToolCall { id: text(&described["id"]), folder, ..ToolCall::new(tool, action) })
}

fn shell(args: &Value) -> Option<Action> {
    let notify = args["notify_on_complete"] == true || !list(&args["watch_patterns"]).is_empty();
    let background = args["background"] == true;
    Some(Action::Shell(Shell { text: text(&args["command"])?, background, notify, ..Shell::default() }))
}

/// Hermes keeps its memory in two files of its own folder. The diff has only the entries that the call names.
fn memory(args: &Value, own_folder: Option<PathBuf>, phase: Phase) -> Option<Action> {
    let path = own_folder?.join("memories").join(if args["target"] == "user" { "USER.md" } else { "MEMORY.md" });
    let entries = |field: &str| -> String {
        [args].into_iter().chain(list(&args["operations"])).filter_map(|it| Some(text(&it[field])? + "\n")).collect()
    };
    let diff = || describe::diff(&path.to_string_lossy(), Some(&entries("old_text")), Some(&entries("content")));
    Some(Action::Edit { diff: (phase == Phase::Before).then(diff), paths: vec![path] })
}

/// Takes one URL or a list. Any other shape gives `None`, since Hermes may still make a URL of it.
fn fetch(given: &Value) -> Option<Action> {
    let all = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    let urls = all.iter().map(|url| text(url).filter(|url| !url.trim_start().starts_with('[')));
    urls.collect::<Option<Vec<_>>>().filter(|urls| !urls.is_empty()).map(|urls| Action::Fetch { urls })
}

fn replaced(old: &str, args: &Value) -> Option<String> {
    let (sought, new) = (text(&args["old_string"])?, args["new_string"].as_str()?);
    old.contains(&sought).then(|| old.replace(&sought, new))
}

/// What is needed to find the files that one call names.
struct Files<'a> {
    folder: Option<&'a Path>,
    home: Option<PathBuf>,
    phase: Phase,
}

impl Files<'_> {
    fn path(&self, name: &str) -> PathBuf {
        let path = match (Path::new(name).strip_prefix("~"), &self.home, self.folder) {
            (Ok(rest), Some(home), _) => home.join(rest),
            (_, _, Some(folder)) if !name.starts_with('~') => folder.join(name),
            _ => return name.into(),
        };
        path.components().collect()
    }

    fn read(&self, name: &str) -> Action {
        Action::Read { paths: vec![self.path(name)] }
    }

    fn search(&self, args: &Value) -> Action {
        let is_for_names = matches!(args["target"].as_str(), Some("files" | "find"));
        let filter = if is_for_names { &args["pattern"] } else { &args["file_glob"] };
        Action::Read { paths: searches::filtered(&self.path(args["path"].as_str().unwrap_or(".")), filter.as_str()) }
    }

    fn read_or_fetch(&self, place: String) -> Action {
        match place.strip_prefix("file://") {
            None if place.contains("://") => Action::Fetch { urls: vec![place] },
            path => self.read(path.unwrap_or(&place)),
        }
    }

    /// `change` gives the file's new text from its old one. Hermes also replaces text that differs a little from what
    /// was sought, and the diff then has only the two texts.
    fn edit(&self, args: &Value, change: impl Fn(Option<&str>) -> Option<String>) -> Option<Action> {
        let path = self.path(&text(&args["path"])?);
        let diff = || {
            let name = path.to_string_lossy();
            let before = if self.folder.is_some() { Before::of(None, &path) } else { Before::Unknown };
            let is_known = !matches!(before, Before::Unknown);
            let old = if let Before::Text(text) = before { Some(text) } else { None };
            Some(match change(old.as_deref()) {
                Some(new) => describe::diff(&name, old.as_deref().or((!is_known).then_some("")), Some(&new)),
                None => describe::diff(&name, Some(args["old_string"].as_str()?), Some(args["new_string"].as_str()?)),
            })
        };
        let diff = (self.phase == Phase::Before).then(diff).flatten();
        Some(Action::Edit { paths: vec![path], diff })
    }

    fn patch(&self, text: &str) -> Option<Action> {
        let (paths, diff) = patch::read(text, |name| self.path(name));
        (!paths.is_empty()).then(|| Action::Edit { paths, diff: (self.phase == Phase::Before).then_some(diff) })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn before(folder: &Path, tool: &str, args: Value) -> ToolCall {
        call(&json!({"id": "a", "tool": tool, "args": args, "folder": folder, "home": "/ann"}), Phase::Before).unwrap()
    }

    #[test]
    fn each_tool_has_its_action() {
        let read = |path: &str| Action::Read { paths: vec![path.into()] };
        let fetch = || Action::Fetch { urls: vec!["http://a".into()] };
        let other = |arguments: &str| Action::Other { arguments: arguments.into() };
        let mcp = Action::Mcp { server: "shop".into(), tool: "save_note".into(), arguments: "title: a".into() };
        for (tool, args, action) in [
            ("read_file", json!({"path": "./a"}), read("/shop/a")),
            ("read_file", json!({"path": "~/.netrc"}), read("/ann/.netrc")),
            ("search_files", json!({"pattern": "a"}), read("/shop")),
            ("vision_analyze", json!({"image_url": "file:///b.png"}), read("/b.png")),
            ("vision_analyze", json!({"image_url": "http://a"}), fetch()),
            ("web_extract", json!({"urls": ["http://a"]}), fetch()),
            ("web_extract", json!({"urls": "[\"http://a\"]"}), other("urls: [\"http://a\"]")),
            ("browser_navigate", json!({"url": "http://a"}), fetch()),
            ("mcp__shop__save_note", json!({"title": "a"}), mcp),
            ("process", json!({"action": "poll"}), Action::Converse { arguments: "action: poll".into() }),
            ("process", json!({"action": "submit"}), other("action: submit")),
            ("execute_code", json!({"code": "1"}), other("code: 1")),
        ] {
            assert_eq!(before(Path::new("/shop"), tool, args.clone()).action, action, "{tool} {args}");
        }
    }

    #[test]
    fn a_folder_is_never_guessed() {
        let folder = |described: Value| call(&described, Phase::Before).unwrap().folder;
        let args = |workdir: &str| json!({"command": "ls", "workdir": workdir});
        assert_eq!(folder(json!({"tool": TERMINAL, "args": args("b"), "folder": "/a/b"})), Some("/a/b".into()));
        assert_eq!(folder(json!({"tool": TERMINAL, "args": args("/in/a/container"), "folder": null})), None);
        assert_eq!(folder(json!({"tool": TERMINAL, "args": args("/b")})), Some("/b".into()));
        assert_eq!(folder(json!({"tool": TERMINAL, "args": args("b")})), None);
        assert_eq!(before(Path::new("/shop"), "read_file", json!({"path": "~bob/a"})).folder, None);
    }

    #[test]
    fn an_edit_has_its_diff() {
        let shop = tempfile::tempdir().unwrap();
        std::fs::write(shop.path().join("a"), "one\ntwo\n").unwrap();
        let replace = |old| json!({"path": "a", "old_string": old, "new_string": "2"});
        for (tool, args, shown) in [
            ("write_file", json!({"path": "new", "content": "1\n"}), "--- /dev/null\n"),
            ("write_file", json!({"path": "a", "content": "one\n"}), " one\n-two\n"),
            ("patch", replace("two"), " one\n-two\n+2\n"),
            ("patch", replace(" two\n"), "- two\n+2"),
            ("patch", json!({"mode": "patch", "patch": "*** Update File: a\n-two\n+2"}), "/a\n-two\n+2\n"),
        ] {
            let call = before(shop.path(), tool, args);
            assert!(matches!(&call.action, Action::Edit { diff: Some(diff), .. } if diff.contains(shown)), "{call:?}");
            assert!(call.action.paths()[0].starts_with(shop.path()));
        }
    }
}
