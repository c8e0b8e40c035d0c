//! The demo's scripted agent. It asks through the public API, as any program can.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::{Result, ensure};
use sayso_protocol::{
    Action, Ask, CheckedAnswer, Choice, Form, HookCall, HookReply, NewAsk, Outcome, Question, Refusal, ToolCall,
    text::visible,
};
use serde_json::{Value, json};

use crate::api::Api;

/// Without this file the agent does nothing, so it can never tidy a real project.
const MARKER: &str = ".sayso-demo";
pub const CLEAN: &str = "rm -rf ./build";
const TASK: &str = "Tidy the shop, and add a greeting";
const NEXT_KEYS: &str =
    "On the board, u undoes this turn, t lists its calls,\nm plays the script again, and q ends with the chat.";
const GREETINGS: [&str; 2] = ["Hello", "Ahoy"];

pub fn furnish(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder.join("build"))?;
    fs::write(folder.join("build/stale.log"), "left over from an old build\n")?;
    fs::write(folder.join("build/release-notes.md"), "# Release notes\n\nWritten by hand, and kept nowhere else.\n")?;
    fs::write(folder.join("README.md"), "# Shop\n")?;
    fs::write(folder.join(MARKER), "")
}

pub fn run(transcript: &Path) -> Result<ExitCode> {
    ensure!(Path::new(MARKER).exists(), Refusal::bad_request("the scripted agent runs only under \"sayso demo\""));
    let api = Api::of(&sayso_system::Paths::under(Path::new(".."))?);
    let agent = Agent { api, transcript: File::options().create(true).append(true).open(transcript)? };
    println!("sayso's scripted demo agent. No model is behind it.\n\n> {TASK}");
    let mut message = TASK.to_owned();
    loop {
        report("working");
        agent.note(json!({"user": message}))?;
        agent.say(&agent.play().unwrap_or_else(|error| format!("I had to stop: {error:#}")))?;
        print!("\n{NEXT_KEYS}\n\n> ");
        std::io::stdout().flush()?;
        report("idle");
        message.clear();
        if std::io::stdin().read_line(&mut message)? == 0 {
            return Ok(ExitCode::SUCCESS);
        }
    }
}

struct Agent {
    api: Api,
    transcript: File,
}

impl Agent {
    /// Gives the last thing that it says.
    fn play(&self) -> Result<String> {
        let asking =
            |reason: &str| NewAsk { title: "Run a command".into(), reason: Some(reason.into()), ..NewAsk::default() };
        self.shell("ls", asking("To see what is here"))?;
        self.say("That only reads, so a rule let it run, and you were spared a card.")?;
        let has_cleaned = self.shell(CLEAN, asking("The build folder holds only stale output"))?;

        let line = format!("{}, and welcome to the shop.", self.choose_greeting()?);
        let diff = Some(format!("--- /dev/null\n+++ greeting.txt\n@@ -0,0 +1 @@\n+{line}\n"));
        let write = format!("printf '%s\\n' {} > greeting.txt", shlex::try_quote(&line)?);
        self.shell(&write, NewAsk { title: "Create greeting.txt".into(), diff, ..NewAsk::default() })?;
        let regret = "Done. But `build` also held the release notes, and I deleted them. sayso can take that back.";
        Ok(if has_cleaned { regret } else { "Done. I left `build` alone." }.into())
    }

    fn choose_greeting(&self) -> Result<String> {
        let text = "Which greeting should the shop use?";
        let choices = GREETINGS.map(|label| Choice { label: label.into(), detail: None }).to_vec();
        let question = Question { header: None, text: text.into(), choices, multiple: false, free_text: true };
        let asking = call("question", Action::Converse { arguments: text.into() })?;
        let asked = self.ask(&asking, NewAsk { title: text.into(), questions: vec![question], ..NewAsk::default() })?;
        self.hook(json!({"call": asking, "failed": false}))?;
        Ok(match asked.answer.and_then(|answer| asked.card.check(&answer).ok()) {
            Some(CheckedAnswer::Answers(answers)) => answers.concat().concat().replace(['\r', '\n'], " "),
            _ => GREETINGS[0].into(),
        })
    }

    /// Asks for leave to run a command, and says whether it ran.
    fn shell(&self, command: &str, new: NewAsk) -> Result<bool> {
        let (call, key) = (call("shell", Action::shell(command, Form::Script))?, sayso_system::random_hex(8)?);
        self.note(json!({"call": key, "command": command}))?;
        println!("\n$ {}", visible(command));
        let asked = self.ask(&call, NewAsk { command: Some(command.into()), ..new })?;
        if !asked.outcome.is_some_and(Outcome::allows) {
            let outcome = crate::output::outcome(&asked);
            println!("{}", visible(&outcome));
            return self.note(json!({"call": key, "result": outcome, "denied": true})).map(|()| false);
        }
        let output = Command::new("/bin/sh").args(["-c", command]).output()?;
        let (result, failed) =
            (String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(), !output.status.success());
        print!("{}", visible(&result));
        self.note(json!({"call": key, "result": result, "failed": failed}))?;
        self.hook(json!({"call": call, "failed": failed})).map(|_| true)
    }

    fn ask(&self, call: &ToolCall, new: NewAsk) -> Result<Ask> {
        let refusal = self.hook(json!({"call": call, "input_tokens": 4000, "output_tokens": 300}))?;
        ensure!(refusal.is_empty(), refusal);
        let cwd = call.folder.as_ref().map(|folder| folder.to_string_lossy().into());
        crate::cmd::ask::raise(&self.api, NewAsk { cwd, ..new }, None)
    }

    /// Gives what the gate says back, which is empty unless it refuses.
    fn hook(&self, payload: Value) -> Result<String> {
        let (key, started_ms) = (sayso_system::random_hex(8)?, sayso_system::clock::monotonic_ms());
        let call = HookCall { key, started_ms, payload, gives_receipt: false };
        Ok(self.api.post::<HookReply>(&["hooks"], &call)?.output)
    }

    fn say(&self, text: &str) -> Result<()> {
        println!("\n{}", visible(&text.replace(". ", ".\n")));
        self.note(json!({"agent": text}))
    }

    fn note(&self, mut line: Value) -> Result<()> {
        line["at"] = sayso_system::clock::unix_ms().into();
        Ok((&self.transcript).write_all(format!("{line}\n").as_bytes())?)
    }
}

fn call(tool: &str, action: Action) -> Result<ToolCall> {
    Ok(ToolCall { folder: Some(std::env::current_dir()?), ..ToolCall::new(tool, action) })
}

fn report(state: &str) {
    eprint!("\x1b]7501;state={state}:app=sayso-demo\x1b\\");
}
