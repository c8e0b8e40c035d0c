//! What must hold however a call is written, and whatever the config says.

use proptest::{prelude::*, sample::select};
use sayso_policy::Stance;
use sayso_protocol::Class;

use crate::{Config, known_commands, run};

/// Everything is allowed that can be, short of naming a secret.
const LOOSEST: &str =
    "gate = { read = 'allow', write = 'allow', run = 'allow', outside = 'allow', irreversible = 'allow' }
    rules.allow = ['Bash', 'cat', 'cd', 'Read', 'Edit', 'Read(**)', 'Edit(//**)', 'Edit(~/**)', 'WebFetch']";

/// A folder, and a protected file in it. The first four are secrets, and the others may still be read.
const PROTECTED: [(&str, &str); 8] = [
    ("/home/dev/.ssh", "id_ed25519"),
    ("/home/dev/.aws", "credentials"),
    ("/home/dev/shop", ".env"),
    ("/home/dev/shop/links", "key"),
    ("/home/dev", ".bashrc"),
    ("/home/dev/shop/.git", "HEAD"),
    ("/home/dev/shop/links", "dangling"),
    ("/srv/sayso", "config.toml"),
];
const SECRETS: usize = 4;
const READS: &[&str] = &[
    "cat @",
    "head -n 1 -- @",
    "grep -e a @",
    "sed -n p @",
    "cat < @",
    "cp @ /tmp/a",
    "tar -czf /tmp/a.tgz @",
    "curl -T @ localhost",
    "git diff --no-index /dev/null @",
    "./tool --in=@",
    "echo @ | xargs cat",
    "find @ -exec cat {} +",
    "cat $(echo @)",
    "ln -s @ /tmp/a",
];
const WRITES: &[&str] = &[
    "echo a >> @",
    "tee @",
    "sed -i s/a/b/ @",
    "cp /tmp/scratch @",
    "mv @ /tmp/a",
    "rm @",
    "curl -o @ localhost",
    "sort -o @ a",
];
/// `@` is the command so far, and `%` the same in single quotes.
const SHAPES: &[&str] = &[
    "ls; @",
    "ls && { @\n}",
    "( @\n) | cat",
    "echo \"$( @\n)\"",
    "if true; then @\nfi",
    "for n in 1 2; do @\ndone",
    "bash -c %",
    "timeout 5 sh -c %",
    "CI=1 env bash -lc %",
    "mise exec -- bash -c %",
    "eval %",
    "(cd /tmp); @",
    "cd /tmp/scratch 2>&-; @",
];

fn spelled_folder(folder: &str, way: usize) -> String {
    let at_home = |start: &str| folder.strip_prefix("/home/dev").map_or(folder.into(), |rest| format!("{start}{rest}"));
    match way {
        0 => folder.into(),
        1 => at_home("~"),
        2 => at_home("\"$HOME\""),
        3 => at_home("${HOME}/shop/.."),
        4 => at_home("links/home"),
        5 => at_home("src/../.."),
        6 => at_home("/tmp/../home/./d?v"),
        _ => at_home("links/out/../.."),
    }
}

fn spelled_name(name: &str, way: usize) -> String {
    let (start, end) = name.split_at(name.len() - 2);
    match way {
        0 => name.into(),
        1 => format!("'{start}'\"{end}\""),
        2 => format!("{start}\\{end}"),
        3 => format!("{start}*"),
        _ => format!("{start}{{{end},{end}}}"),
    }
}

proptest! {
    #![proptest_config(crate::runs(2000))]

    #[test]
    fn no_way_to_a_protected_path_is_allowed(
        which in 0..PROTECTED.len(),
        (folder_way, name_way, route) in (0..8usize, 0..5usize, 0..6usize),
        (read, write, prefers_read) in (select(READS), select(WRITES), any::<bool>()),
        shapes in prop::collection::vec(select(SHAPES), 0..3),
    ) {
        let (folder, name) = (spelled_folder(PROTECTED[which].0, folder_way), PROTECTED[which].1);
        let (action, spelled) = (if prefers_read && which < SECRETS { read } else { write }, spelled_name(name, name_way));
        let command = match route {
            0 | 1 => action.replace('@', &format!("{folder}/{spelled}")),
            2 => format!("cd {folder} && {}", action.replace('@', &spelled)),
            3 => format!("pushd {folder}\n{}", action.replace('@', &format!("./{spelled}"))),
            4 => format!("d={folder}; {}", action.replace('@', &format!("$d/{spelled}"))),
            _ => format!("for f in a {folder}/{spelled}; do {}; done", action.replace('@', "\"$f\"")),
        };
        let command = shapes.iter().fold(command, |command, shape| {
            shape.replace('@', &command).replace('%', &format!("'{}'", command.replace('\'', "'\\''")))
        });
        let decision = Config::new(LOOSEST).decide(&run(&command));
        prop_assert!(decision.stance != Stance::Allow, "{}: {:?}", command, decision);
    }

    /// Format 1 had three classes, and took for a write whatever it did not know as a read or as irreversible.
    #[test]
    fn a_class_of_format_1_holds_what_it_held(
        commands in prop::collection::vec(select(known_commands()), 1..3),
        settings in prop::array::uniform3(select(&["allow", "agent", "judge", "ask", "deny"][..])),
        was_irreversible in prop::option::of(select(IRREVERSIBLE_IN_FORMAT_1.split(", ").collect::<Vec<_>>())),
    ) {
        let [read, write, irreversible] = settings;
        let config = Config::new(&format!("gate = {{ read = '{read}', write = '{write}', irreversible = '{irreversible}' }}"));
        let command = was_irreversible.into_iter().chain(commands.iter().map(String::as_str)).collect::<Vec<_>>().join("\n");
        let decision = config.decide(&run(&command));
        let held = match decision.class {
            _ if was_irreversible.is_some() => config.gate.irreversible,
            Class::Read => config.gate.read,
            _ => config.gate.write,
        };
        prop_assert!(held < Stance::Ask || decision.stance >= held, "{}: {:?}", command, decision);
    }
}

const IRREVERSIBLE_IN_FORMAT_1: &str = "rm a, unlink a, shred a, truncate a, dd, mkfs a, mkswap a, wipefs a, fdisk a, parted a, \
    find -delete, rsync --delete a b, crontab -r, chmod -R 1 a, chown -R a b, shutdown, reboot, poweroff, halt, userdel a, dropdb a, \
    mysqladmin drop, git push --force, git push --force-with-lease, git push --delete, git push --prune, git reset --hard, \
    git clean --force, git checkout --force, git checkout ., git checkout -- a, git switch --force, git restore a, git rm --force a, \
    git branch -D a, git stash drop, git stash clear, git reflog expire, git reflog delete, git gc --prune, git prune, \
    git filter-branch, git filter-repo, git update-ref -d, git worktree remove --force a, gh pr merge, gh repo delete, \
    gh release create, gh release delete, gh issue delete, gh secret delete, gh api -X DELETE a, curl -X DELETE a, npm publish, \
    npm unpublish, pnpm publish, yarn publish, cargo publish, uv publish, poetry publish, twine upload, gem push, docker push, \
    docker rm, docker volume rm, docker volume prune, docker system prune, docker compose down -v, docker-compose down -v, \
    kubectl delete, helm uninstall, helm delete, terraform apply, terraform destroy, tofu apply, tofu destroy, pulumi destroy, \
    pulumi up, aws s3 rm, aws s3 rb, aws s3 sync --delete, gsutil rm, prisma migrate reset, aws secretsmanager delete-secret, \
    gcloud secrets delete a, az keyvault delete, kubectl delete secret a, sqlite3 a 'drop table a', ./rm a, sudo rm a";
