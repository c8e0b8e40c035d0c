//! The demo's scripted agent. It asks through the public API, as any program can.

use std::{
    fs,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::{Result, ensure};
use sayso_protocol::{Ask, Choice, HookCall, HookReply, NewAsk, Outcome, Question, Refusal, text::visible};

use crate::api::Api;

/// Without this file the agent does nothing, so it can never tidy a real project.
const MARKER: &str = ".sayso-demo";
pub const CLEAN: &str = "rm -rf ./build";
const GREETINGS: [&str; 2] = ["Hello", "Ahoy"];

pub fn furnish(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder.join("build"))?;
    fs::write(folder.join("build/stale.log"), "left over from an old build\n")?;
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
        let new = NewAsk {
            title: "Run a command".into(),
            command: Some(command.into()),
            reason: Some(reason.into()),
            ..NewAsk::default()
        };
        if ask(api, "shell", new)?.outcome.is_some_and(Outcome::allows) {
            println!("$ {command}");
            Command::new("/bin/sh").args(["-c", command]).status()?;
        }
    }

    let text = "Which greeting should the shop use?";
    let choices = GREETINGS.map(|label| Choice { label: label.into(), detail: None }).to_vec();
    let question = Question { header: None, text: text.into(), choices, multiple: false, free_text: true };
    let asked = ask(api, "question", NewAsk { title: text.into(), questions: vec![question], ..NewAsk::default() })?;
    let greeting = match asked.answer.and_then(|answer| asked.card.check(&answer).ok()) {
        Some(sayso_protocol::CheckedAnswer::Answers(answers)) => answers.concat().concat().replace(['\r', '\n'], " "),
        _ => GREETINGS[0].into(),
    };

    let line = format!("{greeting}, and welcome to the shop.\n");
    let diff = Some(format!("--- /dev/null\n+++ greeting.txt\n@@ -0,0 +1 @@\n+{line}"));
    let create = NewAsk { title: "Create greeting.txt".into(), tool: Some("edit".into()), diff, ..NewAsk::default() };
    if ask(api, "edit", create)?.outcome.is_some_and(Outcome::allows) {
        fs::write("greeting.txt", line)?;
        println!("Wrote greeting.txt");
    }
    Ok(())
}

fn ask(api: &Api, tool: &str, new: NewAsk) -> Result<Ask> {
    let payload = serde_json::json!({"tool": tool, "input_tokens": 4000, "output_tokens": 300});
    let step = HookCall {
        key: sayso_system::random_hex(8)?,
        started_ms: sayso_system::clock::monotonic_ms(),
        payload,
        gives_receipt: false,
    };
    let refusal = api.post::<HookReply>(&["hooks"], &step)?.output;
    ensure!(refusal.is_empty(), refusal);
    println!("\nAsking: {}", new.title);
    let cwd = Some(std::env::current_dir()?.to_string_lossy().into());
    let ask = crate::cmd::ask::raise(api, NewAsk { cwd, ..new }, None)?;
    println!("{}", visible(&crate::output::outcome(&ask)));
    Ok(ask)
}

fn report(state: &str) {
    eprint!("\x1b]7501;state={state}:app=sayso-demo\x1b\\");
}
