//! What a checkpoint is told of a call.

use std::path::Path;

use sayso_protocol::{Action, Form};

use super::Yard;
use crate::foresight::{Scope, is_secret, project_root};

/// A deep target ends in a slash.
fn targets(yard: &Yard, scope: &Scope) -> String {
    let names = scope.targets.iter().map(|it| yard.short(&it.path) + if it.is_deep { "/" } else { "" });
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn targets_are_what_a_command_names_as_about_to_change() {
    let yard = Yard::new();
    for (command, expected) in [
        ("rm -rf node_modules door", "door/ node_modules/"),
        ("echo more >> pointer", "../outside/data.txt pointer"),
        ("sed -i s/a/b/ build/out.o", "build/out.o"),
        ("mv build/out.o door", "../outside/out.o/ build/out.o/"),
        ("cp -r docs build", "build/docs/"),
        ("ln -s ../node_modules build/link", "build/link"),
        ("make && cp build/*.so door", "../outside/"),
        ("mkdir -p ../new/inner", "../new ../new/inner"),
        ("chmod -R go-w build", "build/"),
        ("tar xf any.tar -C build", "build/"),
        ("git clean -fdX", ".env/ build/out.o/ node_modules/ run.log/ src/debug.log/"),
        ("git checkout twin", ""),
        ("tar xf any.tar", ""),
        ("npm install && cargo build > /dev/null", ""),
    ] {
        let scope = yard.scope(command);
        assert_eq!(targets(&yard, &scope), expected, "{command}");
        assert!(scope.may_write && !scope.is_exact && scope.lasting.is_empty(), "{command}: {scope:?}");
        assert_eq!(scope.root.as_ref(), Some(&yard.project));
    }
}

#[test]
fn an_edit_is_exact_only_if_its_paths_are_known() {
    let yard = Yard::new();
    let edit = |paths: &[&str]| {
        Scope::of(&yard.call(Action::Edit { paths: paths.iter().map(Into::into).collect(), diff: None }), yard.around())
    };
    let known = edit(&["pointer", "lib/new/file.c"]);
    assert_eq!(targets(&yard, &known), "../outside/data.txt lib lib/new lib/new/file.c pointer");
    assert!(known.is_exact && known.may_write);
    assert_eq!(edit(&[]), Scope { root: Some(yard.project.clone()), may_write: true, ..Scope::default() });
}

#[test]
fn only_a_call_that_surely_changes_nothing_needs_no_checkpoint() {
    let yard = Yard::empty();
    let may_write = |action| Scope::of(&yard.call(action), yard.around()).may_write;
    for command in ["ls | wc -l", "cat .env", "env", "git status 2> /dev/null", "curl https://example.com"] {
        assert!(!may_write(Action::shell(command, Form::Script)), "{command}");
    }
    for command in ["ls > out", "./script", "$X", "git config core.editor vi", "curl -o page https://example.com"] {
        assert!(may_write(Action::shell(command, Form::Script)), "{command}");
    }
    assert!(!may_write(Action::Read { paths: vec![".env".into()] }));
    assert!(!may_write(Action::Converse { arguments: String::new() }));
    assert!(may_write(Action::Other { arguments: String::new() }));
    assert!(may_write(Action::shell("ls", Form::Screen)) && may_write(Action::shell("ls", Form::Foreign)));
}

#[test]
fn what_lasts_and_what_reaches_outside_is_put_in_words() {
    let yard = Yard::new();
    for (command, lasting, outside) in [
        ("git push origin twin", "Pushes a branch: twin", true),
        ("npm publish", "Publishes or withdraws a package: npm publish", true),
        ("curl -d a=1 https://example.com", "Sends data to a host: example.com", true),
        ("gh pr comment 1 -b Done", "Comments on a pull request", true),
        ("cargo install ripgrep", "Installs outside the project: cargo install", true),
        ("prisma migrate reset", "Resets a database: prisma migrate reset", false),
        ("git branch -D twin", "Deletes a branch that may not be merged: git branch", false),
        ("echo > $X", "Writes where sayso cannot tell: $X", false),
        ("curl https://example.com", "", true),
        ("touch /opt/sayso-example", "", true),
        ("rm -rf build .env; git reset --hard; chmod -R u+w src", "", false),
        ("find . -name '*.log' -exec rm {} +", "", false),
    ] {
        let scope = yard.scope(command);
        assert_eq!((scope.lasting.join("; "), !scope.outside.is_empty()), (lasting.into(), outside), "{command}");
    }
    let tool = Action::Mcp { server: "mail".into(), tool: "send".into(), arguments: String::new() };
    assert_eq!(Scope::of(&yard.call(tool), yard.around()).lasting, ["Uses an MCP tool: send of mail"]);
}

#[test]
fn a_folder_that_holds_too_much_is_neither_a_root_nor_filled() {
    let yard = Yard::new();
    assert_eq!(project_root(&yard.project.join("src/deep"), &yard.disk), Some(yard.project.clone()));
    assert_eq!(project_root(Path::new("/tmp"), &yard.disk), None);
    let scope = yard.scope("tar xf any.tar -C /");
    assert_eq!((scope.targets, scope.lasting), (vec![], vec!["May write anywhere in /".into()]));
}

#[test]
fn a_secret_is_known_by_its_name_and_a_link_to_it_is_none() {
    let yard = Yard::empty();
    yard.prepare("ln -s .env settings");
    let secrets =
        [".env", "settings", ".env.example", "README.md"].map(|it| is_secret(&yard.project.join(it), &yard.disk));
    assert_eq!(secrets, [true, false, false, false]);
}
