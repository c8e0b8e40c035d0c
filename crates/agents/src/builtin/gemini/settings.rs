//! What the user's settings and arguments mean for sayso. They are only read.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use regex_lite::Regex;
use sayso_system::settings;
use serde_json::Value;

use super::{extension, hooks, sources::Sources, tools::SHELL};
use crate::{
    catalogue::flags,
    seam::describe::{list, text},
};

pub struct Settings {
    sources: Sources,
    /// The contents of the files of settings, of which the first counts most.
    files: Vec<Value>,
    args: Vec<String>,
}

pub struct Policy {
    pub file: PathBuf,
    /// The file's tables, with their keys in lower case. It is `None` if sayso cannot read them.
    pub content: Option<Value>,
}

pub fn read_json(file: &Path) -> Option<Value> {
    let text = settings::read(file).ok()?;
    parse_to_serde_value(text.trim_start_matches('\u{feff}'), &ParseOptions::default()).ok()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Settings {
    pub fn read(sources: &Sources, args: &[String]) -> Self {
        let files = sources.settings.iter().filter_map(|file| read_json(file)).collect();
        Self { sources: sources.clone(), files, args: args.to_vec() }
    }

    /// Gives the value that counts for a setting.
    pub fn get(&self, pointer: &str) -> &Value {
        self.files.iter().find_map(|file| file.pointer(pointer)).unwrap_or(&Value::Null)
    }

    /// Gives each file's value for a setting, as is right for lists that Gemini CLI joins.
    pub fn all(&self, pointer: &'static str) -> impl Iterator<Item = &Value> {
        self.files.iter().filter_map(move |file| file.pointer(pointer))
    }

    /// Gives the folders of the user's extensions. One that is linked keeps its files elsewhere.
    fn extensions(&self) -> impl Iterator<Item = PathBuf> {
        entries(&self.sources.extensions()).map(|folder| {
            let installed = read_json(&folder.join(".gemini-extension-install.json")).filter(|it| it["type"] == "link");
            installed.and_then(|installed| text(&installed["source"])).map_or(folder, PathBuf::from)
        })
    }

    /// Reads every policy that is not built in: the user's, the workspace's, an administrator's and each extension's.
    pub fn policies(&self) -> Vec<Policy> {
        let named = self.all("/policyPaths").chain(self.all("/adminPolicyPaths")).flat_map(list);
        let named = named.filter_map(Value::as_str).map(|written| self.sources.path(written));
        let places = named.chain(self.sources.policies.clone()).chain(self.extensions().map(|it| it.join("policies")));
        let files = places.flat_map(|place| {
            let within = entries(&place).filter(|file| file.extension().is_some_and(|it| it == "toml"));
            within.chain(place.is_file().then_some(place))
        });
        let content = |file: &Path| settings::parse(&settings::read(file).ok()?, file).ok();
        files.map(|file| Policy { content: content(&file), file }).collect()
    }

    /// Gives the user's own hooks before a call, from settings and extensions.
    pub fn hooks_before_tools(&self) -> Vec<Value> {
        let extensions: Vec<_> = self.extensions().filter_map(|it| read_json(&it.join("hooks/hooks.json"))).collect();
        self.files.iter().chain(&extensions).flat_map(|file| list(&file["hooks"]["BeforeTool"])).cloned().collect()
    }

    /// Says whether the user has an allow rule of any kind.
    pub fn allows_something(&self) -> bool {
        let allows = |content: &Value| list(&content["rule"]).iter().any(|rule| rule["decision"] == "allow");
        !self.sources.allowed_tools.is_empty()
            || self.all("/tools/allowed").any(|tools| !list(tools).is_empty())
            || self.policies().iter().any(|policy| policy.content.as_ref().is_none_or(allows))
    }

    /// Says which setting keeps Gemini CLI from running sayso's hooks, if any does.
    pub fn why_hooks_are_off(&self) -> Option<String> {
        let why = if *self.get("/hooksConfig/enabled") == false {
            "its setting hooksConfig.enabled is false"
        } else if self.all("/hooksConfig/disabled").flat_map(list).any(|name| name == hooks::NAME) {
            "its setting hooksConfig.disabled names sayso's hooks"
        } else if !list(self.get("/security/allowedExtensions")).is_empty() {
            "its setting security.allowedExtensions keeps sayso's extension out"
        } else if self.sources.picked_extensions.is_empty() && self.has_extension_disabled() {
            "its extension sayso-session is disabled"
        } else {
            return None;
        };
        Some(why.into())
    }

    /// Each override is a pattern of folders, with `!` before it to disable. The last one that matches counts.
    fn has_extension_disabled(&self) -> bool {
        let (enablement, cwd) = (read_json(&self.sources.enablement()).unwrap_or_default(), self.sources.cwd.join(""));
        let matches = |rule: &&str| {
            let parts: Vec<_> = rule.trim_start_matches('!').split('*').map(regex_lite::escape).collect();
            Regex::new(&format!("^{}$", parts.join(".*"))).is_ok_and(|folders| folders.is_match(&cwd.to_string_lossy()))
        };
        let mut overrides = list(&enablement[extension::NAME]["overrides"]).iter().filter_map(Value::as_str);
        overrides.rfind(matches).is_some_and(|rule| rule.starts_with('!'))
    }

    fn flag(&self, names: &[&str]) -> Option<&str> {
        flags::value(&self.args, names)
    }

    pub fn may_ask_for_trust(&self, trusted_folders: &Path, cwd: &Path, env: &BTreeMap<String, String>) -> bool {
        let is_decided = super::trust::is_decided(trusted_folders, cwd);
        let is_told = env.get("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|it| it == "true" || it == "false");
        let is_skipped = is_told || self.flag(&["--skip-trust"]).is_some();
        !is_decided && !is_skipped && *self.get("/security/folderTrust/enabled") != false
    }

    pub fn is_sandboxed(&self, variable: Option<&String>) -> bool {
        let variable = variable.map(|it| it.trim().to_lowercase()).filter(|it| !it.is_empty());
        let flag = self.flag(&["--no-sandbox"]).map(|_| "false").or(self.flag(&["-s", "--sandbox"]));
        let given = variable.as_deref().or(flag);
        let saved = self.get("/tools/sandbox");
        let is_saved = *saved == true || saved["enabled"] == true || saved.as_str().is_some_and(|it| it != "false");
        given.map_or(is_saved, |given| !matches!(given, "0" | "false"))
    }

    /// Says whether the user, the project or an extension has a slash command of this name, or a skill.
    pub fn has_command(&self, name: &str) -> bool {
        let tops = [&self.sources.home, &self.sources.cwd].map(|top| [top.join(".gemini"), top.join(".agents")]);
        let files = [format!("commands/{}.toml", name.replace(':', "/")), format!("skills/{name}/SKILL.md")];
        let mut places = tops.into_iter().flatten().chain(self.extensions());
        !name.contains('/') && places.any(|place| files.iter().any(|file| place.join(file).is_file()))
    }

    fn approval_mode(&self) -> Option<&str> {
        let saved_mode = self.get("/general/defaultApprovalMode").as_str().filter(|mode| *mode != "yolo");
        self.flag(&["--approval-mode"]).or(self.flag(&["-y", "--yolo"]).map(|_| "yolo")).or(saved_mode)
    }

    /// A one-shot run cannot ask, so its model is not given the tools that would need an approval.
    pub fn one_shot_warning(&self) -> Option<String> {
        let lacking = match self.approval_mode() {
            Some("yolo") => return self.warning(),
            Some("auto_edit") => "no shell tool",
            _ => "no shell tool and cannot edit files",
        };
        let unless = if self.allows_something() { ", beyond what its own rules allow" } else { "" };
        Some(format!("a one-shot Gemini CLI cannot ask, so it has {lacking}{unless}; --yolo gives it every tool"))
    }

    pub fn warning(&self) -> Option<String> {
        let mode = self.approval_mode();
        let any_command = |tool: &Value| [SHELL, "ShellTool", "*"].iter().any(|name| tool == name);
        let allows_any_command = |rule: &Value| {
            let narrowed = ["commandprefix", "commandregex", "argspattern", "mcpname", "modes"]
                .iter()
                .any(|by| !rule[by].is_null());
            let tools = &rule["toolname"];
            rule["decision"] == "allow" && !narrowed && (any_command(tools) || list(tools).iter().any(any_command))
        };
        let allowed_by = |place| {
            format!("Gemini CLI's {place} allows every command, so few approvals will come; remove that to be asked")
        };
        let policies = self.policies();
        Some(match mode {
            Some("yolo") => "Gemini CLI starts in yolo mode, so no approvals will come".into(),
            _ if list(self.get("/tools/allowed")).iter().any(any_command) => allowed_by("setting tools.allowed"),
            _ if policies
                .iter()
                .flat_map(|it| &it.content)
                .flat_map(|it| list(&it["rule"]))
                .any(allows_any_command) =>
            {
                allowed_by("policy")
            }
            Some("auto_edit") => {
                "Gemini CLI starts in auto_edit mode, so no approvals will come for edits; --ask turns them on".into()
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Looks at the settings of a home whose `.gemini` holds these files.
    pub fn with_files<T>(files: &[(&str, &str)], look: impl FnOnce(&mut Settings) -> T) -> T {
        let home = tempfile::tempdir().unwrap();
        let own = home.path().join(".gemini");
        for (name, text) in files {
            std::fs::create_dir_all(own.join(name).parent().unwrap()).unwrap();
            std::fs::write(own.join(name), text).unwrap();
        }
        let (settings, policies) = (vec![own.join("settings.json")], vec![own.join("policies")]);
        let sources =
            Sources { home: home.path().into(), cwd: "/a/shop".into(), settings, policies, ..Sources::default() };
        look(&mut Settings::read(&sources, &[]))
    }

    #[test]
    fn settings_that_skip_approvals_get_a_warning() {
        let warning = |file: &str, text: &str, args: &[String]| {
            with_files(&[(file, text)], |settings| {
                settings.args = args.to_vec();
                settings.warning().unwrap_or_default()
            })
        };
        let edits = "{\"$schema\": \"https://a\", // mine\n\"general\": {\"defaultApprovalMode\": \"auto_edit\"}}";
        assert!(warning("settings.json", edits, &[]).contains("auto_edit"));
        assert_eq!(warning("settings.json", edits, &["--approval-mode=default".into()]), "");
        assert_eq!(warning("settings.json", r#"{"tools": {"allowed": ["run_shell_command(git)"]}}"#, &[]), "");
        assert!(warning("policies/a.toml", "[[rule]]\ntoolName = '*'\ndecision = 'allow'", &[]).contains("policy"));
    }

    #[test]
    fn a_one_shot_run_is_told_which_tools_it_lacks() {
        with_files(&[], |settings| {
            for (mode, told) in [("default", "cannot edit"), ("auto_edit", "no shell tool;"), ("yolo", "yolo mode")] {
                settings.args = vec![format!("--approval-mode={mode}")];
                assert!(settings.one_shot_warning().unwrap().contains(told), "{mode}");
            }
        });
    }

    #[test]
    fn a_sandbox_can_be_turned_off_for_one_run() {
        with_files(&[("settings.json", r#"{"tools": {"sandbox": true}}"#)], |settings| {
            assert!(settings.is_sandboxed(None) && !settings.is_sandboxed(Some(&"False ".into())));
            settings.args = vec!["--no-sandbox".into()];
            assert!(!settings.is_sandboxed(None));
        });
    }

    #[test]
    fn each_way_to_turn_the_hooks_off_is_found() {
        let enablement = "extensions/extension-enablement.json";
        for (file, text, is_off) in [
            ("settings.json", r#"{"hooksConfig": {"enabled": false}}"#, true),
            ("settings.json", r#"{"hooksConfig": {"disabled": ["sayso"]}}"#, true),
            ("settings.json", r#"{"hooksConfig": {"disabled": ["mine"]}}"#, false),
            ("settings.json", r#"{"security": {"allowedExtensions": ["^https:"]}}"#, true),
            (enablement, r#"{"sayso-session": {"overrides": ["!/a/*"]}}"#, true),
            (enablement, r#"{"sayso-session": {"overrides": ["!/a/*", "/a/shop/"]}}"#, false),
            (enablement, r#"{"sayso-session": {"overrides": ["!/b/*"]}}"#, false),
        ] {
            assert_eq!(
                with_files(&[(file, text)], |settings| settings.why_hooks_are_off()).is_some(),
                is_off,
                "{text}"
            );
        }
    }
}
