use std::path::Path;

use anyhow::Result;
use sayso_protocol::{Class, RuleEntry, RuleList};

use super::{document::Document, edit::Change, preset};

fn after<T>(text: &str, change: impl FnOnce(&mut Document) -> Result<T>) -> (String, T) {
    let file = Path::new("config.toml");
    let mut document = Document::parse(text.into(), file).unwrap();
    let said = change(&mut document).unwrap();
    (document.changed_text(file).unwrap().unwrap_or(text.into()), said)
}

fn with_denial(text: &str, change: Change, project: Option<&str>) -> String {
    let entry = RuleEntry { list: RuleList::Deny, rule: "dd".into(), project: project.map(Into::into) };
    after(text, |document| change.make(document, &[entry])).0
}

#[test]
fn a_rule_is_found_in_each_part_of_its_table() {
    let two = |rules: &str| format!("[rules]\nask = ['mv']\n[Rules]\nDENY = [{rules}]\n");
    assert_eq!(with_denial(&two("'cp'"), Change::Add, None), two("'cp', \"dd\""));
    assert_eq!(with_denial(&two("'dd', 'cp', ' dd'"), Change::Remove, None), two("'cp'"));
    let project = |table, rules| format!("[[{table}.project]]\nfolder = '/shop'\ndeny = [{rules}]\n");
    let both = |rules| project("rules", rules) + &project("Rules", rules);
    assert_eq!(with_denial(&both("'dd'"), Change::Remove, Some("/shop")), both(""));
}

#[test]
fn a_rule_is_added_once_to_a_table_of_any_shape() {
    let shapes = [
        "",
        "# mine",
        "rules.ask = ['mv']",
        "rules = { ask = ['mv'] }",
        "[rules]\nproject = [{ folder = '/a' }]",
        "[[rules.project]]\nfolder = '/a'",
    ];
    for (shape, project) in shapes.into_iter().flat_map(|shape| [None, Some("/a"), Some("/b")].map(|it| (shape, it))) {
        let once = with_denial(shape, Change::Add, project);
        assert_eq!(
            (once.matches("\"dd\"").count(), with_denial(&once, Change::Add, project)),
            (1, once.clone()),
            "{shape}"
        );
        assert!(!with_denial(&once, Change::Remove, project).contains("dd"));
    }
}

#[test]
fn the_preset_keeps_all_else_and_says_what_it_loosens() {
    let text =
        "\u{feff}# mine\r\n[gate]\r\ndeadline = '1h'\r\n[Gate]\r\nWrite = 'ask' # careful\r\nsecret = 'deny'\r\n";
    let (saved, preset) = after(text, preset::apply);
    let added = "read = \"allow\"\r\nrun = \"ask\"\r\noutside = \"ask\"\r\nirreversible = \"ask\"\r\n[Gate]";
    assert_eq!(saved, text.replace("'ask'", "\"allow\"").replace("[Gate]", added));
    let changes: Vec<_> = preset.changes.iter().map(|change| (change.class, change.loosens)).collect();
    assert_eq!(changes, [(Class::Read, false), (Class::Write, true), (Class::Irreversible, false)]);
    assert_eq!((preset.kept, after(&saved, preset::apply).1.changes), (vec![Class::Secret], Vec::new()));
}

#[test]
fn a_class_that_follows_a_denied_one_stays_denied_under_the_preset() {
    let (saved, preset) = after("[gate]\nwrite = 'deny'\n", preset::apply);
    assert_eq!(saved, "[gate]\nwrite = 'deny'\nread = \"allow\"\nirreversible = \"ask\"\n");
    assert_eq!(preset.kept, [Class::Write, Class::Run, Class::Outside, Class::Secret]);
}
