//! How each program spells its flags.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use crate::list::listed;

pub struct Dialect {
    valued: Vec<&'static str>,
    /// Each spelling with a flag that it means.
    pub synonyms: Vec<(&'static str, &'static str)>,
}

const COMPOSE: &str = "--file= -p= --project-name= --profile= --env-file= -v>--volumes -d>--detach";
const GREP: &str = "-e>--regexp= -f= --file= -m>--max-count= -A= -B= -C= --include= --exclude= --exclude-dir= \
    -v>--invert-match -q>--quiet";

/// Programs, a subcommand (or none) and the flags. In `-f>--force`, the first spelling means those after it. An entry
/// that ends in `=` takes a value, in every spelling.
#[rustfmt::skip]
const DIALECTS: &[(&str, &str, &str)] = &[
    ("rm", "", "-r>--recursive -R>--recursive -f>--force"),
    ("cp", "", "-t= -S= -r>--recursive -R>--recursive -f>--force"),
    ("mv ln", "", "-t= -S= -f>--force -s>--symbolic"),
    ("chmod chown chgrp", "", "-R>--recursive"),
    ("git", "", "-C= -c= --git-dir= --work-tree= --namespace= --config-env= --attr-source="),
    ("git", "push", "-o= --push-option= --repo= --receive-pack= --exec= -f>--force -d>--delete -n>--dry-run \
        -u>--set-upstream --mirror>--mirror>--force"),
    ("git", "commit", "-m>--message= -F>--file= -C>--reuse-message= -c= --author= --date= --fixup= --squash= \
        -a>--all -n>--no-verify -p>--patch -e>--edit"),
    ("git", "tag", "-m>--message= -F>--file= -u= -d>--delete -f>--force -l>--list -a>--annotate"),
    ("git", "branch", "-u= --sort= --format= -d>--delete -D>--delete>--force -f>--force -l>--list -m>--move \
        -M>--move>--force"),
    ("git", "clean", "-e= --exclude= -f>--force -n>--dry-run -i>--interactive"),
    ("git", "checkout", "-b= -B= -f>--force -p>--patch"),
    ("git", "switch", "-c= -C= -f>--force --discard-changes>--force"),
    ("git", "restore", "-s= --source= -S>--staged -W>--worktree -p>--patch"),
    ("git", "add", "-f>--force -A>--all -p>--patch -i>--interactive -e>--edit"),
    ("git", "rm", "-f>--force"),
    ("git", "submodule", "-f>--force"),
    ("git", "fetch", "-f>--force -p>--prune"),
    ("git", "worktree", "-b= -B= -f>--force"),
    ("git", "rebase", "-x>--exec= --onto= -s= -X= -i>--interactive"),
    ("git", "stash", "-m= --message= -p>--patch"),
    ("git", "log", "-n= -S= -G= --grep= --author= --since= --until="),
    ("git", "grep", GREP),
    ("git", "config", "-f= --file= -l>--list -e>--edit"),
    ("gh", "", "-R>--repo= -X>--method= -q>--jq= --json= --template= --title= -b= --body= -H="),
    ("cargo", "", "-p>--package= --manifest-path= --config= -Z= -C= --color= --features= --target= -r>--release"),
    ("npm", "", "--prefix= -w= --workspace= --registry= --loglevel= -g>--global -f>--force -y>--yes"),
    ("pnpm", "", "-C= --dir= -F= --filter= -g>--global"),
    ("yarn", "", "--cwd="),
    ("make", "", "-C= --directory= -f= --file= -n>--dry-run"),
    ("docker", "", "-H= --host= --context= --config= --log-level= -f>--force -a>--all"),
    ("docker", "logs", "-n= --tail= --since= -f>--follow"),
    ("docker", "compose", COMPOSE),
    ("docker-compose", "", COMPOSE),
    ("kubectl", "", "-n>--namespace= --context= --kubeconfig= --cluster= -l= --selector= -o= --output= -c= \
        -A>--all-namespaces"),
    ("helm", "", "-n>--namespace= --kube-context="),
    ("aws", "", "--profile= --region= --output= --endpoint-url="),
    ("gcloud", "", "--project= --account="),
    ("curl", "", "-X>--request= -H= --header= -d>--data= -o>--output= -u= --user= -k>--insecure"),
    ("grep", "", GREP),
    ("rg", "", "-e>--regexp= -f= --file= -g= --glob= -t= --type= -T= -m>--max-count= -A= -B= -C= -r= --replace= \
        -v>--invert-match -q>--quiet -z>--search-zip"),
    ("sed", "", "-e>--expression= -f>--file= -i>--in-place -I>--in-place -u>--unbuffered"),
    ("awk gawk mawk", "", "-F= -v= -f= -W="),
    ("sort", "", "-k= -t= -o>--output="),
    ("uniq", "", "-f= -s= -w="),
    ("date", "", "-d= --date= -r= -s>--set"),
    ("tail", "", "-n= -c= --pid= -f>--follow -F>--follow"),
    ("head", "", "-n= -c="),
    ("journalctl", "", "-u= --unit= -n= -p= -t= -o= -S= -U= -g= -f>--follow"),
    ("pgrep pkill", "", "-u= -U= -P= -g= -G= -s= -t= -d= -f>--full -x>--exact -A>--ignore-ancestors"),
    ("ps", "", "-o= -p= -u= -U= -C="),
    ("python", "", "-m= -c= -W= -X="),
];

/// Programs whose long flags have one dash, so that `-delete` is not a cluster.
const ONE_DASH_PROGRAMS: &str = "find go terraform tofu java ffmpeg openssl xcodebuild sqlite3";

/// The options that an allow rule skips on the way to its subcommand.
const HARMLESS_GLOBALS: &[(&str, &str)] = &[
    ("git", "-C -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --git-dir --work-tree"),
    ("cargo", "+toolchain -q --quiet -v --verbose --locked --offline --frozen --color"),
    ("npm", "--prefix -w --workspace -s --silent --loglevel"),
    ("pnpm", "-C --dir -F --filter -r --recursive -s --silent"),
    ("yarn", "--cwd -s --silent"),
    ("make", "-C --directory -s --silent -k -j"),
    ("gh", "--repo"),
    ("kubectl", "--namespace --context"),
    ("aws", "--profile --region --output"),
];

/// Each program's dialects, with their subcommands. The flags are sorted out once, when they are first needed.
type Dialects = HashMap<&'static str, Vec<(&'static str, &'static str, OnceLock<Dialect>)>>;

static BY_PROGRAM: LazyLock<Dialects> = LazyLock::new(|| {
    let mut dialects = Dialects::new();
    for (programs, subcommand, flags) in DIALECTS {
        for program in programs.split(' ') {
            dialects.entry(program).or_default().push((subcommand, flags, OnceLock::new()));
        }
    }
    dialects
});

impl Dialect {
    pub fn find(program: &str, subcommand: &str) -> Option<&'static Self> {
        let (_, flags, dialect) = BY_PROGRAM.get(program)?.iter().find(|(own, ..)| *own == subcommand)?;
        Some(dialect.get_or_init(|| Self::of(flags)))
    }

    fn of(flags: &'static str) -> Self {
        let valued = flags.split(' ').filter_map(|entry| entry.strip_suffix('=')).flat_map(|entry| entry.split('>'));
        let entries = flags.split(' ').filter_map(|entry| entry.trim_end_matches('=').split_once('>'));
        let synonyms = entries.flat_map(|(spelling, meanings)| meanings.split('>').map(move |it| (spelling, it)));
        Self { valued: valued.collect(), synonyms: synonyms.collect() }
    }

    pub fn takes_value(&self, flag: &str) -> bool {
        self.valued.contains(&flag)
    }
}

pub fn has_one_dash_flags(program: &str) -> bool {
    listed(ONE_DASH_PROGRAMS, program)
}

pub fn is_harmless_global(program: &str, flag: &str) -> bool {
    HARMLESS_GLOBALS.iter().any(|(name, flags)| *name == program && listed(flags, flag))
}
