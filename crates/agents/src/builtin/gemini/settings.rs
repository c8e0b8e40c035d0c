//! What the user's settings and arguments mean for sayso. They are only read.

use std::{collections::BTreeMap, path::Path};

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::Value;

use super::hooks::SHELL;
use crate::{catalogue::flags, seam::describe::list};

pub struct Settings {
    /// The one that counts most comes first.
    files: Vec<Value>,
    /// With their keys in lower case.
    policies: Vec<Value>,
    args: Vec<String>,
}

pub fn without_hooks(why: &str) -> String {
    format!("Gemini CLI {why}, so sayso's rules, hints and resume are off, and commands are read from the screen")
}

fn read_json(file: &Path) -> Option<Value> {
    let text = std::fs::read_to_string(file).ok()?;
    parse_to_serde_value(text.trim_start_matches('\u{feff}'), &ParseOptions::default()).ok()
}

impl Settings {
    pub fn read(home: &Path, cwd: &Path, args: &[String]) -> Self {
        let settings = |folder: &Path| read_json(&folder.join(".gemini/settings.json"));
        let policy = |file: std::fs::DirEntry| {
            let file = Some(file.path()).filter(|file| file.extension().is_some_and(|it| it == "toml"))?;
            sayso_system::settings::parse(&std::fs::read_to_string(&file).ok()?, &file).ok()
        };
        Self {
            files: [cwd, home].into_iter().filter_map(settings).collect(),
            policies: home
                .join(".gemini/policies")
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(policy)
                .collect(),
            args: args.to_vec(),
        }
    }

    fn get(&self, pointer: &str) -> &Value {
        self.files.iter().find_map(|file| file.pointer(pointer)).unwrap_or(&Value::Null)
    }

    fn flag(&self, names: &[&str]) -> Option<&str> {
        flags::value(&self.args, names)
    }

    pub fn picks_extensions(&self) -> bool {
        self.flag(&["-e", "--extensions"]).is_some()
    }

    pub fn may_ask_for_trust(&self, trusted_folders: &Path, cwd: &Path, env: &BTreeMap<String, String>) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or(path.into());
        let covers = |(folder, level): (&String, &Value)| {
            let folder = Path::new(folder);
            real(cwd).starts_with(real(folder.parent().filter(|_| level == "TRUST_PARENT").unwrap_or(folder)))
        };
        let is_decided =
            read_json(trusted_folders).is_some_and(|rules| rules.as_object().into_iter().flatten().any(covers));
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

    pub fn warning(&self) -> Option<String> {
        let saved_mode = self.get("/general/defaultApprovalMode").as_str().filter(|mode| *mode != "yolo");
        let mode = self.flag(&["--approval-mode"]).or(self.flag(&["-y", "--yolo"]).map(|_| "yolo")).or(saved_mode);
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
        Some(match mode {
            Some("yolo") => "Gemini CLI starts in yolo mode, so no approvals will come".into(),
            _ if list(self.get("/tools/allowed")).iter().any(any_command) => allowed_by("setting tools.allowed"),
            _ if self.policies.iter().flat_map(|file| list(&file["rule"])).any(allows_any_command) => {
                allowed_by("policy in ~/.gemini/policies")
            }
            _ if *self.get("/hooksConfig/enabled") == false => without_hooks("has hooksConfig.enabled set to false"),
            Some("auto_edit") => {
                "Gemini CLI starts in auto_edit mode, so no approvals will come for edits; --ask turns them on".into()
            }
            _ => return None,
        })
    }
}

#[test]
fn settings_that_skip_approvals_get_a_warning() {
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(home.path().join(".gemini/policies")).unwrap();
    let warning = |file: &str, text: &str, args: &[String]| {
        std::fs::write(home.path().join(".gemini").join(file), text).unwrap();
        Settings::read(home.path(), Path::new("/nowhere"), args).warning().unwrap_or_default()
    };
    let edits = "{\"$schema\": \"https://a\", // mine\n\"general\": {\"defaultApprovalMode\": \"auto_edit\"}}";
    assert!(warning("settings.json", edits, &[]).contains("auto_edit"));
    assert_eq!(warning("settings.json", edits, &["--approval-mode=default".into()]), "");
    assert_eq!(warning("settings.json", r#"{"tools": {"allowed": ["run_shell_command(git)"]}}"#, &[]), "");
    assert!(warning("policies/a.toml", "[[rule]]\ntoolName = '*'\ndecision = 'allow'", &[]).contains("policy"));
}

#[test]
fn a_sandbox_can_be_turned_off_for_one_run() {
    let saved = |args: &[String]| Settings {
        files: vec![serde_json::json!({"tools": {"sandbox": true}})],
        policies: Vec::new(),
        args: args.to_vec(),
    };
    assert!(saved(&[]).is_sandboxed(None));
    assert!(!saved(&[]).is_sandboxed(Some(&"False ".into())) && !saved(&["--no-sandbox".into()]).is_sandboxed(None));
}
