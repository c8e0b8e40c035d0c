//! What the user's rules and policy say of one tool call.

use std::path::Path;

use sayso_agents::ToolEvent;
use sayso_protocol::{Class, Hint};
use sayso_shell::{Rules, Ruling as Decision, Script, Start};

use crate::config::{Config, Stance};

/// A tool call, from a hook or from a card.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub script: Option<&'a Script>,
    /// False for text that was read from a screen, which nothing may allow.
    pub exact: bool,
    /// For a tool that is no shell.
    pub only_reads: bool,
    /// The agent may run each line by itself, so one cannot pass as another's here-document.
    pub line_by_line: bool,
    pub folder: &'a Path,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ruling {
    /// `Agent` leaves the call to the agent's own settings.
    pub stance: Stance,
    pub class: Class,
    /// What decided, such as `rule: git push` or `policy: write: irreversible`.
    pub why: Option<String>,
    pub by_rule: bool,
}

impl Ruling {
    pub fn of(config: &Config, call: Call) -> Self {
        let Some(script) = call.script else {
            let class = if call.only_reads { Class::Read } else { Class::Write };
            return Self::of_class(config, class, call.exact);
        };
        let rules = config.rules.for_folder(call.folder);
        let of_script = |script: &Script| Self::of_script(config, &rules, script, call.exact);
        let lines = script.text().lines().filter(|line| call.line_by_line && !line.trim().is_empty());
        let strictness = |ruling: &Self| {
            let order = [Stance::Allow, Stance::Judge, Stance::Agent, Stance::Ask, Stance::Deny];
            (order.iter().position(|stance| *stance == ruling.stance), ruling.class)
        };
        let by_line = lines.map(|line| of_script(&Script::parse(line)));
        by_line.fold(of_script(script), |strictest, next| std::cmp::max_by_key(strictest, next, strictness))
    }

    fn of_script(config: &Config, rules: &Rules, script: &Script, exact: bool) -> Self {
        let (judgement, class) = (rules.evaluate(script), script.class());
        let by_class = Self::of_class(config, class, exact && script.is_literal());
        let by_rule = |stance, rule| Self { stance, class, why: Some(format!("rule: {rule}")), by_rule: true };
        match (judgement.decision, judgement.rule) {
            (Decision::Deny, Some(rule)) => by_rule(Stance::Deny, rule),
            _ if by_class.stance == Stance::Deny => by_class,
            (Decision::Ask, Some(rule)) => by_rule(Stance::Ask, rule),
            (Decision::Allow, rule) if exact => by_rule(Stance::Allow, rule.unwrap_or_default()),
            _ if judgement.may_be_denied => by_rule(Stance::Ask, judgement.why),
            _ => by_class,
        }
    }

    /// Unless all of a call is `understood`, something graver could hide in it.
    fn of_class(config: &Config, class: Class, understood: bool) -> Self {
        let name = if class == Class::Irreversible { "write: irreversible".into() } else { class.to_string() };
        let (stance, but) = match config.gate.stance(class) {
            Stance::Allow | Stance::Judge if !understood => (Stance::Ask, ": not literal"),
            Stance::Judge if class == Class::Irreversible => (Stance::Ask, ""),
            Stance::Judge if config.judge.is_none() => (Stance::Ask, ": no judge is configured"),
            stance => (stance, ""),
        };
        Self { stance, class, why: (stance != Stance::Agent).then(|| format!("policy: {name}{but}")), by_rule: false }
    }

    /// What a hook knows is exact.
    pub fn of_hook(config: &Config, event: &ToolEvent, script: Option<&Script>, folder: &Path) -> Self {
        Self::of(
            config,
            Call {
                script,
                exact: true,
                only_reads: matches!(event.call.action, sayso_protocol::Action::Converse { .. }),
                line_by_line: false,
                folder,
            },
        )
    }

    pub fn decider(&self) -> String {
        self.why.clone().unwrap_or_default()
    }

    /// What the model is told.
    pub fn refusal(&self) -> String {
        format!("sayso refused this call by the user's {}. Do not try it another way; ask the user.", self.decider())
    }
}

pub fn hints(config: &Config, script: Option<&Script>, start: Start) -> Vec<Hint> {
    script.map(|script| script.hints(start, &config.hints)).unwrap_or_default()
}

/// As the model gets them.
pub fn hint_text(hints: &[Hint]) -> Option<String> {
    let lines: Vec<_> = hints.iter().map(|hint| format!("[sayso hint: {}] {}", hint.id, hint.text)).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stance(config: &str, command: &str, exact: bool, line_by_line: bool) -> Stance {
        let config = sayso_system::settings::parse(config, Path::new("config.toml")).unwrap();
        let (script, folder) = (Some(&Script::parse(command)), Path::new("/a/b"));
        Ruling::of(&config, Call { script, exact, only_reads: false, line_by_line, folder }).stance
    }

    #[test]
    fn text_from_a_screen_can_be_denied_but_never_allowed() {
        let config = "rules = { allow = ['ls'], deny = ['sudo'] }\ngate.write = 'allow'";
        assert_eq!(
            ["ls", "touch a", "sudo ls"].map(|it| stance(config, it, false, false)),
            [Stance::Agent, Stance::Ask, Stance::Deny]
        );
    }

    #[test]
    fn neither_a_class_nor_the_judge_allows_what_could_be_irreversible() {
        let config =
            "gate = { write = 'allow', irreversible = 'judge' }\njudge = { url = 'http://localhost', model = 'm' }";
        assert_eq!(
            ["touch a", "$TOOL a", "rm -r a"].map(|it| stance(config, it, true, false)),
            [Stance::Allow, Stance::Ask, Stance::Ask]
        );
    }

    #[test]
    fn a_here_document_hides_nothing_from_an_agent_that_runs_each_line() {
        let (config, command) = ("rules.allow = ['cat']", "cat <<'END'\nrm -r a\nEND");
        assert_eq!([false, true].map(|each| stance(config, command, true, each)), [Stance::Allow, Stance::Agent]);
    }

    #[test]
    fn what_might_be_denied_is_asked() {
        let nested = format!("{}rm -rf a{}", "( ".repeat(40), " )".repeat(40));
        let stances = ["rm $flags a", &nested, "$TOOL a"].map(|it| stance("rules.deny = ['rm -rf']", it, true, false));
        assert_eq!(stances, [Stance::Ask, Stance::Ask, Stance::Agent]);
    }

    #[test]
    fn a_projects_rules_hold_only_in_it() {
        let config = |folder| format!("[[rules.project]]\nfolder = '{folder}'\nallow = ['make']");
        assert_eq!(["/a", "/a/bc"].map(|it| stance(&config(it), "make", true, false)), [Stance::Allow, Stance::Agent]);
    }
}
