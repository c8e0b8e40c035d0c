//! Turns the payload of a hook about one of Gemini CLI's tools into a typed call.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Reach, Shell, ToolCall};
use sayso_system::normalized;
use serde_json::Value;

use crate::{
    Phase,
    seam::{
        describe::{self, list, text},
        edits::Before,
        searches,
    },
};

pub const SHELL: &str = "run_shell_command";
pub const WRITE: &str = "write_file";
pub const REPLACE: &str = "replace";
pub const FETCH: &str = "web_fetch";
const NETWORK: &str = "Network: All Urls";
/// These tools change nothing outside the conversation. A subagent's own calls come through the hooks one by one.
const CONVERSING: [&str; 20] = [
    "activate_skill",
    "ask_user",
    "complete_task",
    "enter_plan_mode",
    "exit_plan_mode",
    "get_internal_docs",
    "google_web_search",
    "invoke_agent",
    "list_background_processes",
    "list_mcp_resources",
    "read_background_output",
    "read_mcp_resource",
    "tracker_add_dependency",
    "tracker_create_task",
    "tracker_get_task",
    "tracker_list_tasks",
    "tracker_update_task",
    "tracker_visualize",
    "update_topic",
    "write_todos",
];

pub fn call(payload: &Value, phase: Phase) -> Option<ToolCall> {
    let (tool, input, project) = (text(&payload["tool_name"])?, &payload["tool_input"], project(payload));
    let arguments = || describe::arguments(input).unwrap_or_default();
    let search = |paths: &dyn Fn(&Path) -> Vec<PathBuf>| {
        let folder = file(project, &text(&input["dir_path"]).unwrap_or(".".into()).into())?;
        Some(Action::Read { paths: paths(&folder) })
    };
    let action = match tool.as_str() {
        _ if payload["mcp_context"].is_object() => {
            let [server, tool] = ["server_name", "tool_name"].map(|name| text(&payload["mcp_context"][name]));
            server.zip(tool).map(|(server, tool)| Action::Mcp { server, tool, arguments: arguments() })
        }
        SHELL => text(&input["command"])
            .map(|text| Action::Shell(Shell { text, background: input["is_background"] == true, ..Shell::default() })),
        WRITE | REPLACE => edited_file(payload).map(|path| {
            let diff = (phase == Phase::Before).then(|| diff(payload, &path)).flatten();
            Action::Edit { paths: vec![path], diff }
        }),
        "read_file" => reads(project, [&input["file_path"]]),
        "read_many_files" => reads(project, list(&input["include"])),
        "glob" => search(&|folder| searches::by_name(folder, input["pattern"].as_str().unwrap_or_default())),
        "grep_search" | "list_directory" => {
            search(&|folder| searches::filtered(folder, input["include_pattern"].as_str()))
        }
        FETCH => fetch(input),
        name => CONVERSING.contains(&name).then(|| Action::Converse { arguments: arguments() }),
    };
    let action = action.unwrap_or_else(|| Action::Other { arguments: arguments() });
    let (folder, reach) = match &action {
        Action::Shell(_) => (
            project.map(|project| resolved(project, input["dir_path"].as_str().unwrap_or_default())),
            reach(&grants(&input["additional_permissions"])),
        ),
        _ if is_searched_for(payload) => (None, Reach::Inside),
        _ => (project.map(Into::into), Reach::Inside),
    };
    Some(ToolCall { id: None, tool, folder, action, reach })
}

fn project(payload: &Value) -> Option<&Path> {
    payload["cwd"].as_str().map(Path::new).filter(|folder| folder.is_absolute())
}

/// Joins two paths as Node does, which takes `..` away without following links. A relative one keeps its `..`.
fn resolved(base: &Path, path: &str) -> PathBuf {
    let joined = base.join(path);
    if joined.is_absolute() { normalized(joined) } else { joined.components().collect() }
}

/// Gives the file that a file tool takes this name for. It drops a leading `@`, and decodes escapes such as `%2e`.
fn file(project: Option<&Path>, name: &Value) -> Option<PathBuf> {
    let (project, name) = (project.unwrap_or(Path::new("")), text(name)?.replace('\0', ""));
    let is_literal = || name.split('/').next().is_some_and(|first| first != "@" && project.join(first).exists());
    let bare = name.strip_prefix('@').filter(|_| !is_literal()).map_or(&*name, |rest| rest.trim_start_matches('/'));
    Some(resolved(project, &unescaped(bare).unwrap_or(bare.into())))
}

/// Decodes the escapes of a URL. One bad escape gives `None`, and Gemini CLI then decodes none.
fn unescaped(name: &str) -> Option<String> {
    let mut parts = name.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.extend(hex::decode(digits).ok()?.into_iter().chain(rest.bytes()));
    }
    String::from_utf8(bytes).ok()
}

fn reads<'a>(project: Option<&Path>, names: impl IntoIterator<Item = &'a Value>) -> Option<Action> {
    let paths: Vec<_> = names.into_iter().map(|name| file(project, name)).collect::<Option<_>>()?;
    (!paths.is_empty()).then_some(Action::Read { paths })
}

/// The tool takes either one URL, or a prompt in which each word with `://` is one.
fn fetch(input: &Value) -> Option<Action> {
    let words = input["prompt"].as_str().unwrap_or_default().split_whitespace();
    let named = words.filter(|word| word.contains("://")).map(String::from);
    let urls: Vec<_> = text(&input["url"]).into_iter().chain(named).collect();
    (!urls.is_empty()).then_some(Action::Fetch { urls })
}

/// Says whether the call edits a relative path that is not in the project's folder. Gemini CLI then looks for a file
/// of that name anywhere in its workspace.
fn is_searched_for(payload: &Value) -> bool {
    let input = &payload["tool_input"];
    payload["tool_name"] == REPLACE
        && text(&input["old_string"]).is_some()
        && input["file_path"].as_str().is_some_and(|name| !name.starts_with('/'))
        && file(project(payload), &input["file_path"]).is_some_and(|path| !path.exists())
}

/// Gives the file that an edit changes. The path is relative where its folder is not known.
pub fn edited_file(payload: &Value) -> Option<PathBuf> {
    file(project(payload).filter(|_| !is_searched_for(payload)), &payload["tool_input"]["file_path"])
}

/// Gives what an edit makes of this text. It is `None` if the text to replace is not there exactly.
pub fn edited_text(payload: &Value, old: &str) -> Option<String> {
    let input = &payload["tool_input"];
    if payload["tool_name"] == WRITE {
        return input["content"].as_str().map(String::from);
    }
    match (input["old_string"].as_str()?, input["new_string"].as_str()?) {
        ("", new) => old.is_empty().then(|| new.into()),
        (sought, new) => old.contains(sought).then(|| old.replace(sought, new)),
    }
}

/// Gemini CLI also finds text that differs a little from what was sought. The diff then has only the two texts.
fn diff(payload: &Value, path: &Path) -> Option<String> {
    let (name, input) = (path.to_string_lossy(), &payload["tool_input"]);
    let (old, is_readable) = match Before::of(None, path) {
        Before::Text(old) => (Some(old), true),
        Before::Missing => (None, true),
        Before::Unknown => (None, false),
    };
    Some(match edited_text(payload, old.as_deref().unwrap_or_default()).filter(|_| is_readable) {
        Some(new) => describe::diff(&name, old.as_deref(), Some(&new)),
        None => describe::diff(&name, Some(input["old_string"].as_str()?), Some(input["new_string"].as_str()?)),
    })
}

/// Lists what a command wants beyond the sandbox, in the words of Gemini CLI's dialog.
pub fn grants(permissions: &Value) -> Vec<String> {
    let paths = |(label, field): (&str, &str)| {
        let paths: Vec<_> = list(&permissions["fileSystem"][field]).iter().filter_map(Value::as_str).collect();
        (!paths.is_empty()).then(|| format!("{label} {}", paths.join(", ")))
    };
    let has_network = !permissions["network"].is_null() && permissions["network"] != false;
    let network = has_network.then(|| NETWORK.to_string());
    network.into_iter().chain([("Write:", "write"), ("Read:", "read")].into_iter().filter_map(paths)).collect()
}

pub fn reach(grants: &[String]) -> Reach {
    let plain = |grant: &String| match grant.split_once(": ") {
        _ if grant == NETWORK => "the network".into(),
        Some(("Write", paths)) => format!("writing {paths}"),
        Some(("Read", paths)) => format!("reading {paths}"),
        _ => grant.clone(),
    };
    let wanted: Vec<_> = grants.iter().map(plain).collect();
    if wanted.is_empty() { Reach::Inside } else { Reach::Wider(wanted.join(" and ")) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn before(cwd: &Path, tool: &str, input: Value) -> ToolCall {
        call(&json!({"cwd": cwd, "tool_name": tool, "tool_input": input}), Phase::Before).unwrap()
    }

    #[test]
    fn each_tool_has_its_action() {
        let read = |paths: &[&str]| Action::Read { paths: paths.iter().map(Into::into).collect() };
        let fetch = |urls: &[&str]| Action::Fetch { urls: urls.iter().map(|&url| url.into()).collect() };
        for (tool, input, action) in [
            ("read_file", json!({"file_path": "a/../b"}), read(&["/shop/b"])),
            ("read_file", json!({"file_path": "@/%2eenv"}), read(&["/shop/.env"])),
            ("read_file", json!({"file_path": "/100%/a%20b"}), read(&["/100%/a%20b"])),
            ("read_many_files", json!({"include": ["*.md", "/etc/a"]}), read(&["/shop/*.md", "/etc/a"])),
            ("grep_search", json!({"pattern": "a"}), read(&["/shop"])),
            ("list_directory", json!({"dir_path": "src"}), read(&["/shop/src"])),
            (FETCH, json!({"prompt": "compare http://a/1 and\nhttps://b"}), fetch(&["http://a/1", "https://b"])),
            (FETCH, json!({"url": "http://a"}), fetch(&["http://a"])),
            ("google_web_search", json!({"query": "a"}), Action::Converse { arguments: "query: a".into() }),
            ("discovered_tool_a", json!({"command": "a"}), Action::Other { arguments: "command: a".into() }),
            ("read_file", json!({}), Action::Other { arguments: String::new() }),
        ] {
            assert_eq!(before(Path::new("/shop"), tool, input.clone()).action, action, "{tool} {input}");
        }
        let mcp = json!({"tool_name": "mcp_a_b", "mcp_context": {"server_name": "a", "tool_name": "b"}});
        assert!(matches!(call(&mcp, Phase::Before).unwrap().action, Action::Mcp { server, .. } if server == "a"));
    }

    #[test]
    fn a_command_has_its_real_folder_and_reach() {
        let run = |cwd: &str, input| before(Path::new(cwd), SHELL, input);
        for (dir_path, folder) in [(json!(null), "/a/shop"), (json!("../mill"), "/a/mill"), (json!("/b"), "/b")] {
            assert_eq!(run("/a/shop", json!({"command": "ls", "dir_path": dir_path})).folder, Some(folder.into()));
        }
        assert_eq!(run("", json!({"command": "ls"})).folder, None);
        let more = json!({"network": true, "fileSystem": {"write": ["/a", "/b"], "read": []}});
        let reach = run("/shop", json!({"command": "ls", "additional_permissions": more})).reach;
        assert_eq!(reach, Reach::Wider("the network and writing /a, /b".into()));
    }

    #[test]
    fn an_edit_has_its_diff_and_no_folder_if_its_file_must_be_searched_for() {
        let shop = tempfile::tempdir().unwrap();
        std::fs::write(shop.path().join("a"), "one\ntwo\n").unwrap();
        let replace = |name, old| json!({"file_path": name, "old_string": old, "new_string": "2"});
        for (tool, input, shown, has_folder) in [
            (WRITE, json!({"file_path": "new", "content": "1\n"}), "--- /dev/null\n", true),
            (WRITE, json!({"file_path": "a", "content": "one\n"}), " one\n-two\n", true),
            (REPLACE, replace("a", "two"), " one\n-two\n+2\n", true),
            (REPLACE, replace("a", " two\n"), "- two\n+2", true),
            (REPLACE, replace("deeper", "two"), "--- deeper\n", false),
        ] {
            let call = before(shop.path(), tool, input);
            assert!(matches!(&call.action, Action::Edit { diff: Some(diff), .. } if diff.contains(shown)), "{call:?}");
            assert_eq!(call.folder.is_some(), has_folder);
        }
    }
}
