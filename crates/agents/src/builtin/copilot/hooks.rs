//! The plugin that holds sayso's hooks, and what those before and after a tool call say.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant, UNIX_EPOCH},
};

use anyhow::Result;
use serde_json::{Value, json};

use super::{chat, settings, tools};
use crate::{
    Phase, Places, ToolEvent, parse_json,
    seam::describe::text,
    transcript::{followed, growing_file::tail},
};

pub const PROMPT: &str = "userPromptSubmitted";
pub const BEFORE: &str = "preToolUse";
pub const STOP: &str = "agentStop";
const AFTER: &str = "postToolUse";
const FAILURE: &str = "postToolUseFailure";

const PLUGIN: &str = "copilot-plugin";
/// Each launch empties this file in the plugin's folder, and the hook of each prompt writes to it.
const PROMPTED: &str = "prompted";
/// Each launch removes this file from the plugin's folder. It names a setting that has turned the hooks off since.
const TURNED_OFF: &str = "turned-off";
/// The hook before a call may take about 23 days. After that the tool runs.
const VETO_TIMEOUT_SECONDS: u32 = 2_000_000;
/// So the hook refuses a call that it has held for this long.
const HOLD_LIMIT_SECONDS: u32 = VETO_TIMEOUT_SECONDS - 3600;
const REPORT_TIMEOUT_SECONDS: u32 = 30;
/// A call is written to the transcript about a tenth of a second after its hook starts.
const WRITTEN_WITHIN: Duration = Duration::from_secs(5);
const RECHECK: Duration = Duration::from_millis(25);
const SEARCHED_BYTES: u64 = 4 << 20;

/// Writes the plugin, and gives its folder.
pub fn install(places: &Places, transcripts: &Path) -> Result<PathBuf> {
    let plugin = places.folder.join(PLUGIN);
    let [script, prompted] = ["hook.sh", PROMPTED].map(|name| plugin.join(name));
    let (quoted, followed) = (json!(transcripts.to_string_lossy()).to_string(), places.folder.join(followed::NOTE));
    let mut hooks = json!({});
    for event in [PROMPT, BEFORE, AFTER, FAILURE, STOP] {
        let [script, followed, prompted] = [&script, &followed, &prompted].map(|path| path.to_string_lossy());
        let words = shlex::try_join([&script, event, &quoted[1..quoted.len() - 1], &followed, &prompted])?;
        let flags = match event {
            PROMPT | STOP => " --asides-only".into(),
            BEFORE => format!(" --vet --limit {HOLD_LIMIT_SECONDS}s"),
            _ => String::new(),
        };
        let command = format!("exec /bin/sh {words} {}{flags}", places.hook_command("copilot")?);
        let timeout = if event == BEFORE { VETO_TIMEOUT_SECONDS } else { REPORT_TIMEOUT_SECONDS };
        // What a user's BASH_ENV prints would spoil the hook's JSON.
        let env = json!({"BASH_ENV": "/dev/null"});
        hooks[event] = json!([{"type": "command", "bash": command, "env": env, "cwd": "/", "timeoutSec": timeout}]);
    }
    fs::create_dir_all(&plugin)?;
    fs::write(plugin.join("plugin.json"), json!({"name": "sayso", "hooks": "hooks.json"}).to_string())?;
    fs::write(plugin.join("hooks.json"), json!({"version": 1, "hooks": hooks}).to_string())?;
    fs::write(script, include_str!("hook.sh"))?;
    fs::write(prompted, "")?;
    drop(fs::remove_file(plugin.join(TURNED_OFF)));
    Ok(plugin)
}

/// Names a setting that has turned the hooks off at any time since the launch. Copilot CLI reads its settings again for
/// each new conversation, and one that began without hooks is never heard of, so the finding is kept.
/// `moved_to` is the folder that it works in by now.
pub fn why_turned_off(places: &Places, moved_to: Option<&Path>) -> Option<String> {
    let note = places.folder.join(PLUGIN).join(TURNED_OFF);
    let mut folders = [places.cwd.as_path()].into_iter().chain(moved_to.filter(|it| *it != places.cwd));
    let found = || folders.find_map(settings::why_hooks_are_off).inspect(|why| drop(fs::write(&note, why)));
    fs::read_to_string(&note).ok().or_else(found)
}

/// Gives the time of the latest launch, in milliseconds since the Unix epoch.
pub fn launched_ms(session_folder: &Path) -> i64 {
    written(session_folder, "hooks.json").map_or(0, |(at, _)| at)
}

/// Gives the time of the latest prompt's hook, or else of the launch.
pub fn prompted_ms(session_folder: &Path) -> i64 {
    written(session_folder, PROMPTED).map_or(0, |(at, _)| at)
}

/// Says whether one of the prompts of these times has passed no hook. A prompt is recorded just after its hook.
pub fn missed_one_of(session_folder: &Path, prompts: impl Iterator<Item = i64>) -> bool {
    let (at, length) = written(session_folder, PROMPTED).unwrap_or_default();
    prompts.filter(|prompt| *prompt >= at).count() > usize::from(length > 0)
}

fn written(session_folder: &Path, name: &str) -> Option<(i64, u64)> {
    let file = session_folder.join(PLUGIN).join(name).metadata().ok()?;
    Some((file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()?, file.len()))
}

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let input = &payload["input"];
    let phase = match payload["hook_event_name"].as_str()? {
        BEFORE => Phase::Before,
        AFTER => Phase::After { failed: has_exited_badly(&input["toolResult"]) },
        FAILURE => Phase::After { failed: true },
        _ => return None,
    };
    let mut started = mcp_start(payload).unwrap_or_else(|| json!({"toolName": input["toolName"]}));
    (started["arguments"], started["cwd"]) = (input["toolArgs"].clone(), input["cwd"].clone());
    Some(ToolEvent { phase, call: tools::call(&started, phase)? })
}

/// Says why an MCP tool's call is refused, if its name alone does not tell the server and the transcript does not either.
pub fn why_unclear(payload: &Value) -> Option<String> {
    let name = payload["input"]["toolName"].as_str().filter(|_| payload["hook_event_name"] == BEFORE)?;
    (name.matches('-').count() > 1 && mcp_start(payload).is_none_or(|it| text(&it["mcpServerName"]).is_none())).then(
        || {
            format!(
                "Copilot CLI's transcript does not say which MCP server has {name}, so a rule could miss it; try again"
            )
        },
    )
}

/// A command's exit code is only in the last line of the text for the model.
fn has_exited_badly(result: &Value) -> bool {
    let last = result["textResultForLlm"].as_str().and_then(|told| told.lines().last()).unwrap_or_default();
    last.starts_with("<shellId: ") && last.rsplit_once(" exit code ").is_some_and(|(_, code)| code != "0>")
}

/// Finds a call of the hook's MCP tool in the transcript. The hook has only `SERVER-TOOL`, in which either name may
/// have hyphens, and has them in place of other signs. No tool of Copilot CLI's own has one.
fn mcp_start(payload: &Value) -> Option<Value> {
    let input = &payload["input"];
    let name = input["toolName"].as_str().filter(|name| name.contains('-'))?;
    let transcripts = Path::new(payload["transcripts"].as_str()?);
    let file = chat::file(transcripts, &text(&input["sessionId"])?);
    // A subagent writes in the transcript of the conversation that it works for.
    let file = text(&input["parentAgentId"]).map_or(file, |parent| chat::file(transcripts, &parent));
    let began = Instant::now();
    while file.exists() && began.elapsed() < WRITTEN_WITHIN {
        let end = tail(&file, SEARCHED_BYTES);
        let mut events = end.lines().rev().filter(|line| line.contains(name)).map(str::as_bytes).flat_map(parse_json);
        if let Some(mut event) =
            events.find(|it| it["type"] == "tool.execution_start" && it["data"]["toolName"] == name)
        {
            return Some(event["data"].take());
        }
        std::thread::sleep(RECHECK);
    }
    None
}
