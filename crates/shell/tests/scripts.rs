//! What a script's text alone says. The cases are model-written and model-labelled.

use sayso_shell::Script;

#[test]
fn a_command_is_literal_when_nothing_can_hide_in_it() {
    for command in ["echo x > f", "A=1 make", "ls \"$HOME\"", "bash -c 'touch x'", "git commit -m \"$(cat x)\""] {
        assert!(Script::parse(command).is_literal(), "{command}");
    }
    for command in ["$x", "bash -c \"$x\"", "cat x | sh", "echo 'x", "eval $x"] {
        assert!(!Script::parse(command).is_literal(), "{command}");
    }
}

#[test]
fn only_a_real_push_or_new_pull_request_publishes() {
    for command in
        ["git push", "bash -lc 'git -C a push -u origin x 2>&1 | tail'", "gh pr create -f", "git push o :a b"]
    {
        assert!(Script::parse(command).publishes(), "{command}");
    }
    let others = "git push -n, git push --dry-run, git push -d o x, git push o :x, echo git push, git stash push, \
        gh pr create --dry-run, gh pr view, git push --help";
    for command in others.split(", ") {
        assert!(!Script::parse(command).publishes(), "{command}");
    }
}
