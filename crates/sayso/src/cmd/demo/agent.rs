//! The demo's scripted agent. It asks through the public API, as any program can.

use std::{
    fs,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::{Result, ensure};
use sayso_protocol::{
    Action, Ask, Choice, Form, HookCall, HookReply, NewAsk, Outcome, Question, Refusal, ToolCall, text::visible,
};
use serde_json::{Value, json};

use crate::api::Api;

/// Without this file the agent does nothing, so it can never tidy a real project.
const MARKER: &str = ".sayso-demo";
pub const CLEAN: &str = "rm -rf ./build";
const GREETINGS: [&str; 2] = ["Hello", "Ahoy"];

pub fn furnish(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder.join("build"))?;
    fs::write(folder.join("build/stale.log"), "left over from an old build\n")?;
    fs::write(folder.join("build/release-notes.md"), "# Release notes\n\nWritten by hand, and kept nowhere else.\n")?;
    fs::write(folder.join("README.md"), "# Shop\n")?;
    fs::write(folder.join(MARKER), "")
}

pub fn run() -> Result<ExitCode> {
    ensure!(Path::new(MARKER).exists(), Refusal::bad_request("the scripted agent runs only under \"sayso demo\""));
    let api = Api::of(&sayso_system::Paths::under(Path::new(".."))?);
    println!("sayso's scripted demo agent. No model is behind it.");
    loop {
        report("working");
        if let Err(error) = play(&api) {
            println!("{error:#}");
        }
        println!("\nDone. Any message plays the script again.");
        report("idle");
        if std::io::stdin().read_line(&mut String::new())? == 0 {
            return Ok(ExitCode::SUCCESS);
        }
    }
}

fn play(api: &Api) -> Result<()> {
    for (command, reason) in [("ls", "To see what is here"), (CLEAN, "The build folder holds only stale output")] {
        shell(
            api,
            command,
            NewAsk { title: "Run a command".into(), reason: Some(reason.into()), ..NewAsk::default() },
        )?;
    }

    let text = "Which greeting should the shop use?";
    let choices = GREETINGS.map(|label| Choice { label: label.into(), detail: None }).to_vec();
    let question = Question { header: None, text: text.into(), choices, multiple: false, free_text: true };
    let asking = call("question", Action::Converse { arguments: text.into() })?;
    let asked = ask(api, &asking, NewAsk { title: text.into(), questions: vec![question], ..NewAsk::default() })?;
    hook(api, json!({"call": asking, "failed": false}))?;
    let greeting = match asked.answer.and_then(|answer| asked.card.check(&answer).ok()) {
        Some(sayso_protocol::CheckedAnswer::Answers(answers)) => answers.concat().concat().replace(['\r', '\n'], " "),
        _ => GREETINGS[0].into(),
    };

    let line = format!("{greeting}, and welcome to the shop.");
    let diff = Some(format!("--- /dev/null\n+++ greeting.txt\n@@ -0,0 +1 @@\n+{line}\n"));
    let write = format!("printf '%s\\n' {} > greeting.txt", shlex::try_quote(&line)?);
    shell(api, &write, NewAsk { title: "Create greeting.txt".into(), diff, ..NewAsk::default() })
}

/// Asks for leave to run a command, and runs it if that is given.
fn shell(api: &Api, command: &str, new: NewAsk) -> Result<()> {
    let call = call("shell", Action::shell(command, Form::Script))?;
    if ask(api, &call, NewAsk { command: Some(command.into()), ..new })?.outcome.is_some_and(Outcome::allows) {
        println!("$ {}", visible(command));
        let failed = !Command::new("/bin/sh").args(["-c", command]).status()?.success();
        hook(api, json!({"call": call, "failed": failed}))?;
    }
    Ok(())
}

fn call(tool: &str, action: Action) -> Result<ToolCall> {
    Ok(ToolCall { folder: Some(std::env::current_dir()?), ..ToolCall::new(tool, action) })
}

fn ask(api: &Api, call: &ToolCall, new: NewAsk) -> Result<Ask> {
    let refusal = hook(api, json!({"call": call, "input_tokens": 4000, "output_tokens": 300}))?;
    ensure!(refusal.is_empty(), refusal);
    println!("\nAsking: {}", new.title);
    let cwd = call.folder.as_ref().map(|folder| folder.to_string_lossy().into());
    let ask = crate::cmd::ask::raise(api, NewAsk { cwd, ..new }, None)?;
    println!("{}", visible(&crate::output::outcome(&ask)));
    Ok(ask)
}

/// Gives what the gate says back, which is empty unless it refuses.
fn hook(api: &Api, payload: Value) -> Result<String> {
    let (key, started_ms) = (sayso_system::random_hex(8)?, sayso_system::clock::monotonic_ms());
    Ok(api.post::<HookReply>(&["hooks"], &HookCall { key, started_ms, payload, gives_receipt: false })?.output)
}

fn report(state: &str) {
    eprint!("\x1b]7501;state={state}:app=sayso-demo\x1b\\");
}
