//! Classes, and what counts as publishing. The cases are model-written and model-labelled.

use sayso_shell::{Class, Script};

fn assert_class(class: Class, commands: &str) {
    for command in commands.split(", ") {
        assert_eq!(Script::parse(command).class(), class, "{command}");
    }
}

#[test]
fn looking_is_a_read() {
    assert_class(
        Class::Read,
        "ls -la | head, /bin/bash -lc 'git status 2>&1', grep 'rm -rf' x, git branch -a, sed -n 1p x, gh pr view 1, \
         for f in *; do wc -l \"$f\"; done, command -v git",
    );
}

#[test]
fn changing_things_or_not_being_understood_is_a_write() {
    assert_class(
        Class::Write,
        "echo x > f, cargo test, git push, git branch x, sed -i s/a/b/ f, ./ls, $x, echo 'x, A=1 ls, sudo ls, \
         git restore --staged x, git clean -nf, cargo publish --dry-run, git checkout main, date -s now, date 01010000, \
         wait -p PATH, test x = -- -o -v 'a[$(make)]', awk --assign a=1 'BEGIN { system(1) }'",
    );
}

#[test]
fn what_cannot_be_undone_is_irreversible_wherever_it_stands() {
    assert_class(
        Class::Irreversible,
        "rm x, ls; sudo rm -rf x, git push origin +main, git push origin :old, git reset --hard, git checkout -- x, \
         git restore x, find . -delete, npm publish, psql -c 'DROP TABLE x', cat x > /dev/sda, mkfs.ext4 x, \
         bash -c 'kubectl -n a delete pod b', aws ec2 terminate-instances",
    );
}

#[test]
fn a_command_is_literal_when_nothing_can_hide_in_it() {
    for command in ["echo x > f", "A=1 make", "ls \"$HOME\"", "bash -c 'touch x'", "git commit -m \"$(cat x)\""] {
        assert!(Script::parse(command).is_literal(), "{command}");
    }
    for command in ["$x", "bash -c \"$x\"", "cat x | sh", "echo 'x", "git push $(cat flags)", "eval $x"] {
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
