//! Works out why Gemini CLI asks about a call, which its dialog seldom says.
//!
//! An allow rule of its own spares a call, even one with a redirection, `rm -rf` or another workspace folder. It does
//! not spare one that an ask rule, `tools.confirmationRequired` or a hook asks about, one with a security warning, or
//! one that wants more of the sandbox. sayso does not rank policies as Gemini CLI does, so any that may apply counts.

use regex_lite::Regex;
use sayso_protocol::{Action, ToolCall};
use serde_json::Value;

use super::{input::Mode, settings::Settings, tools::SHELL};
use crate::{
    Grounds,
    screen::reading::squeezed,
    seam::describe::{list, text},
};

/// `mode` is the one last seen under the input box, which a dialog hides.
pub fn of(call: &ToolCall, mode: Option<Mode>, settings: Option<&Settings>) -> Grounds {
    let why = match settings {
        _ if call.leaves_sandbox() => Some("it wants its sandbox widened".into()),
        _ if mode == Some(Mode::Plan) => Some("it is in plan mode".into()),
        Some(settings) => users_reason(call, settings).or_else(|| {
            // Plan mode denies a command or an edit outright, unless the user has an allow rule.
            let is_denied_in_plan = matches!(call.action, Action::Shell(_) | Action::Edit { .. });
            let may_plan = mode.is_none() && (!is_denied_in_plan || settings.allows_something());
            may_plan.then(|| "it may be in plan mode".into())
        }),
        None => Some("of settings that sayso cannot find".into()),
    };
    why.map_or(Grounds::Routine, Grounds::Insists)
}

fn users_reason(call: &ToolCall, settings: &Settings) -> Option<String> {
    let mut required = settings.all("/tools/confirmationRequired").flat_map(list).filter_map(Value::as_str);
    if required.any(|name| names(name, call)) {
        return Some("its setting tools.confirmationRequired names this tool".into());
    }
    if *settings.get("/security/enableConseca") == true {
        return Some("its setting security.enableConseca has each call checked".into());
    }
    for policy in settings.policies() {
        let file = policy.file.display();
        let Some(content) = &policy.content else {
            return Some(format!("{file} may tell it to, and sayso cannot read that file"));
        };
        let asking = list(&content["rule"]).iter().filter(|rule| rule["decision"] == "ask_user");
        if asking.chain(list(&content["safety_checker"])).any(|rule| may_apply(rule, call)) {
            return Some(format!("a policy in {file} may tell it to"));
        }
    }
    let is_hooked = settings.hooks_before_tools().iter().any(|hook| is_matched(&hook["matcher"], &call.tool));
    is_hooked.then(|| "a BeforeTool hook of yours may have told it to".into())
}

/// Says whether a tool's name in a setting or a policy can mean this call's tool.
fn names(name: &str, call: &ToolCall) -> bool {
    let is_alias = matches!((name, call.tool.as_str()), ("ShellTool", SHELL) | ("search_file_content", "grep_search"));
    let is_short = match &call.action {
        Action::Mcp { tool, .. } => tool == name,
        // A policy names a subagent as if it were a tool.
        _ => call.tool == "invoke_agent",
    };
    is_alias || is_short || name.split_once('*').map_or(name == call.tool, |(start, _)| call.tool.starts_with(start))
}

/// A rule's patterns and modes are taken to match, since a wrong "no" would answer in the user's place.
fn may_apply(rule: &Value, call: &ToolCall) -> bool {
    let any_of = |field: &str, fits: &dyn Fn(&str) -> bool| match &rule[field] {
        Value::String(one) => fits(one),
        Value::Array(all) => all.iter().any(|one| one.as_str().is_none_or(fits)),
        _ => true,
    };
    let unquoted = |words: &str| squeezed([words.replace(['\'', '"', '\\'], "")]);
    let runs = |prefix: &str| call.command().is_some_and(|command| unquoted(command).contains(&unquoted(prefix)));
    let serves = |name: &str| matches!(&call.action, Action::Mcp { server, .. } if name == "*" || name == server);
    any_of("toolname", &|name| names(name, call)) && any_of("commandprefix", &runs) && any_of("mcpname", &serves)
}

/// A hook's matcher is a regular expression. One that sayso cannot compile, such as `*`, is taken to match.
fn is_matched(matcher: &Value, tool: &str) -> bool {
    text(matcher).and_then(|matcher| Regex::new(matcher.trim()).ok()).is_none_or(|matcher| matcher.is_match(tool))
}

#[cfg(test)]
mod tests {
    use sayso_protocol::{Form, Reach};

    use super::{super::settings::tests::with_files, *};

    fn why(files: &[(&str, &str)], call: &ToolCall, mode: Option<Mode>) -> String {
        match with_files(files, |settings| of(call, mode, Some(settings))) {
            Grounds::Insists(why) | Grounds::Warns(why) => why,
            Grounds::Routine | Grounds::AfterHook | Grounds::UnlessAllowed => "routine".into(),
        }
    }

    fn touch() -> ToolCall {
        ToolCall::new(SHELL, Action::shell("ls && bash -c \"to''uch  a\"", Form::Script))
    }

    #[test]
    fn whatever_the_user_set_to_ask_insists() {
        let asks = |fields: &str| format!("[[rule]]\ndecision = 'ask_user'\n{fields}");
        let hook = |matcher: &str| format!(r#"{{"hooks": {{"BeforeTool": [{{"matcher": "{matcher}"}}]}}}}"#);
        for (file, content, expected) in [
            ("settings.json", "{}".into(), "routine"),
            ("settings.json", r#"{"tools": {"confirmationRequired": ["ShellTool"]}}"#.into(), "confirmationRequired"),
            ("settings.json", r#"{"tools": {"confirmationRequired": ["replace"]}}"#.into(), "routine"),
            ("settings.json", hook("run_.*"), "hook"),
            ("settings.json", hook("*"), "hook"),
            ("settings.json", hook("write_file|replace"), "routine"),
            ("extensions/a/hooks/hooks.json", hook(""), "hook"),
            ("extensions/a/policies/a.toml", asks("toolName = '*'"), "policy"),
            ("policies/a.toml", asks("toolName = 'run_shell_command'\ncommandPrefix = ['rm', 'touch a']"), "policy"),
            ("policies/a.toml", asks("toolName = 'run_shell_command'\ncommandPrefix = 'git push'"), "routine"),
            ("policies/a.toml", asks("toolName = ['run_shell_command']\ncommandRegex = 'git'"), "policy"),
            ("policies/a.toml", asks("toolName = 'mcp_*'"), "routine"),
            ("policies/a.toml", asks("toolName = '*'\nmcpName = '*'"), "routine"),
            ("policies/a.toml", "[[rule".into(), "cannot read"),
        ] {
            let why = why(&[(file, &content)], &touch(), Some(Mode::Acting));
            assert!(why.contains(expected), "{content}: {why}");
        }
        let elsewhere = [("settings.json", r#"{"adminPolicyPaths": ["~/.gemini/b"]}"#), ("b", &asks(""))];
        assert!(why(&elsewhere, &touch(), Some(Mode::Acting)).contains("policy"));
    }

    #[test]
    fn plan_mode_a_wider_sandbox_and_doubt_insist() {
        let allows = [("policies/a.toml", "[[rule]]\ntoolName = '*'\ndecision = 'allow'")];
        let fetch = ToolCall::new("web_fetch", Action::Fetch { urls: Vec::new() });
        assert_eq!(why(&[], &touch(), Some(Mode::Plan)), "it is in plan mode");
        assert_eq!([why(&allows, &touch(), None), why(&[], &fetch, None)], ["it may be in plan mode"; 2]);
        assert_eq!([why(&[], &touch(), None), why(&allows, &touch(), Some(Mode::Acting))], ["routine"; 2]);
        let wider = ToolCall { reach: Reach::Wider("the network".into()), ..touch() };
        assert!(why(&[], &wider, Some(Mode::Acting)).contains("sandbox"));
        assert_ne!(of(&touch(), Some(Mode::Acting), None), Grounds::Routine);
    }
}
