//! What the rules say of a generated command, against what bash does with it. It has no `PATH`, so only builtins run.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use sayso_policy::Stance;
use sayso_shell::Script;

/// Stands for the denied program. What it prints is not in its text, which an error could quote.
const PRELUDE: &str = "PATH=/dev/null; evil() { echo ran$((6 * 7)) >&2; }\n";

/// `@` is the command so far, and `%` the same in single quotes. None loops, writes a file or names a path.
#[rustfmt::skip]
const SHAPES: &[&str] = &[
    "echo @", "echo %", "echo \"@\"", "echo $%", "echo \\@", "echo # @", "echo $(@)", "echo `@`", "echo \"`@`\"",
    "echo ${x:-%}", "echo \"${x:-%}\"", "echo \"${x:-\"@\"}\"", "echo \"${PATH#@}\"", "echo \"${PATH#<(@)}\"",
    "echo {a,%}", "echo {Y..a..3}%", "echo {$,}%", "x=%; echo {$,}[x]", "echo \"${x:-\"{$,}(@)\"}\"",
    "echo \"`echo \"{$,}(@)\"`\"", "echo <<E\n@\nE", "echo <<'E'\n@\nE", "echo <<< %", "x=1 @", "a[1 + 1]=x @",
    "[ -n % ]; echo", "x=v; [ -$x 'a[$(@)]' ]; echo", "test a = -- -o -v 'a[$(@)]'", "[[ a =~ % ]]; echo",
    "case a in %) echo;; esac", "for x in %; do echo $x; done", "time @", "command @", "eval %",
];
const NOISE: &[&str] = &["\\\n", "\\", "'", "\"", "`", "$", "{", "}", ",", "#", " ", "\n", ";", "(", ")", "="];

fn runs_evil(command: &str) -> bool {
    let mut bash = Command::new("/bin/bash");
    bash.args(["--norc", "-c", &format!("{PRELUDE}{command}")]).env_clear().stdin(Stdio::null());
    let output = bash.current_dir(env!("CARGO_TARGET_TMPDIR")).output().expect("bash is installed");
    String::from_utf8_lossy(&output.stderr).contains("ran42")
}

#[test]
fn the_stand_in_is_seen_when_it_runs() {
    assert_eq!(["echo $(evil)", "echo '$(evil)'"].map(runs_evil), [true, false]);
}

proptest! {
    #![proptest_config(crate::runs(2000))]

    #[test]
    fn a_denied_program_runs_in_no_command_that_would_pass_unasked(
        start in select(&["evil", "$(evil)", "a[$(evil)]"][..]),
        shapes in prop::collection::vec(select(SHAPES), 1..3),
        noise in prop::collection::vec((select(NOISE), any::<Index>()), 0..2),
    ) {
        let mut command = shapes.iter().fold(start.to_owned(), |command, shape| {
            shape.replace('@', &command).replace('%', &format!("'{}'", command.replace('\'', "'\\''")))
        });
        for (text, at) in noise {
            command.insert_str(at.index(command.len()), text);
        }
        let stance = crate::stance("rules = { allow = ['echo', 'test'], deny = ['evil'] }", &crate::run(&command));
        if stance == Stance::Allow || (stance == Stance::Agent && Script::parse(&command).is_literal()) {
            prop_assert!(!runs_evil(&command), "{}", command);
        }
    }
}
