//! Programs whose own flags are followed by a command: `timeout`, `sudo`, `uv run` and the like.

use super::launch::{Launch, Launched, NOT_LITERAL, Trust, UNKNOWN_FLAG, fill_in, hidden, joined};
use crate::list::listed;
use crate::syntax::Word;

#[derive(Clone, Copy)]
struct Wrapper {
    program: &'static str,
    subcommand: &'static str,
    trust: Trust,
    /// Its harmless flags without a value. Only a wrapper with `Trust::Inner` needs them listed.
    switches: &'static str,
    valued: &'static str,
    /// How many operands of its own come before the command.
    operands: usize,
}

const fn transparent(program: &'static str, switches: &'static str, valued: &'static str, operands: usize) -> Wrapper {
    Wrapper { program, subcommand: "", trust: Trust::Inner, switches, valued, operands }
}

const fn guarded(program: &'static str, valued: &'static str, operands: usize) -> Wrapper {
    Wrapper { trust: Trust::Both, ..transparent(program, "", valued, operands) }
}

const fn runner(program: &'static str, subcommand: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { subcommand, trust: Trust::Outer, ..transparent(program, "", valued, 0) }
}

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    transparent("timeout", "-v --verbose --foreground --preserve-status", "-s --signal -k --kill-after", 1),
    transparent("gtimeout", "-v --verbose --foreground --preserve-status", "-s --signal -k --kill-after", 1),
    transparent("nice", "", "-n --adjustment", 0),
    transparent("ionice", "-t", "-c --class -n --classdata", 0),
    transparent("nohup", "", "", 0),
    transparent("time", "-p -v --verbose", "-f --format -o --output", 0),
    transparent("stdbuf", "", "-i -o -e --input --output --error", 0),
    transparent("command", "-p", "", 0),
    transparent("builtin", "", "", 0),
    transparent("exec", "", "-a", 0),
    transparent("env", "", "-u --unset -C --chdir -S --split-string -a --argv0 -P", 0),
    transparent("xargs", "-0 --null -r --no-run-if-empty -t --verbose -x -i --replace",
        "-n --max-args -P --max-procs -I -J -L -d --delimiter -a --arg-file -s --max-chars -E --process-slot-var", 0),
    guarded("setsid", "", 0),
    guarded("unbuffer", "", 0),
    guarded("busybox", "", 0),
    guarded("noglob", "", 0),
    guarded("caffeinate", "-t -w", 0),
    guarded("flock", "-w --timeout -E -c --command", 1),
    guarded("chroot", "", 1),
    guarded("taskset", "", 1),
    guarded("chrt", "", 1),
    guarded("unshare", "", 0),
    guarded("strace", "-e -o -p -s", 0),
    guarded("watch", "-n --interval", 0),
    guarded("parallel", "-j --jobs -n", 0),
    guarded("eval", "", 0),
    guarded("trap", "", 0),
    guarded("su", "-c --command -s --shell -g", usize::MAX),
    guarded("runuser", "-c --command -u -g", 0),
    guarded("script", "-c --command", usize::MAX),
    guarded("fish", "-c --command", usize::MAX),
    runner("sudo", "", "-u --user -g --group -C -D --chdir -h --host -p --prompt -r -t -T -U"),
    runner("doas", "", "-u -C"),
    runner("pkexec", "", "--user"),
    runner("npx", "", "-p --package -c"),
    runner("bunx", "", "-p --package"),
    runner("uvx", "", "--from -w --with -p --python"),
    runner("npm", "exec x", "-p --package -c -w --workspace --prefix"),
    runner("pnpm", "exec dlx", "-F --filter -C --dir --package"),
    runner("yarn", "exec dlx", "--cwd -p --package"),
    runner("bun", "x", "-p --package --cwd"),
    runner("uv", "run", "-w --with --with-requirements --with-editable -p --python --project --directory --extra --group \
        --only-group --no-group --package --env-file --cache-dir --index --index-url"),
    runner("poetry", "run", "-C --directory -P --project"),
    runner("pdm", "run", "-p --project"),
    runner("rye", "run", ""),
    runner("pixi", "run", "-e --environment"),
    runner("devbox", "run", ""),
    runner("mise", "exec x", "-C --cd -c --command -j --jobs -E --env"),
    runner("asdf", "exec", ""),
    runner("rbenv", "exec", ""),
    runner("pyenv", "exec", ""),
    runner("fnm", "exec", "--using"),
    runner("volta", "run", "--node --npm --yarn"),
    runner("cross-env", "", ""),
    runner("xcrun", "", "--sdk --toolchain"),
    runner("dotenv", "", "-e -f -v"),
    runner("op", "run", "--env-file"),
    runner("doppler", "run", "-p --project --config -c --command"),
    runner("nix", "develop shell", ""),
    Wrapper { operands: 1, ..runner("direnv", "exec", "") },
    Wrapper { operands: 1, ..runner("rustup", "run", "") },
    runner("pipenv", "run", ""),
    runner("pipx", "run", "--spec"),
    runner("conda", "run", "-n --name -p"),
    runner("micromamba", "run", "-n --name -p"),
    runner("bundle", "exec", ""),
    runner("go", "tool", ""),
];

/// The tools that pnpm, yarn and bun run when given one's name as their subcommand.
const NODE_TOOLS: &str = "tsc vue-tsc eslint prettier biome oxlint stylelint jest vitest mocha playwright cypress vite next \
    turbo nx prisma drizzle-kit knex sequelize typeorm wrangler vercel netlify supabase firebase changeset tsx ts-node";

/// The flags of transparent wrappers that write a file or change which program runs.
const UNSAFE_FLAGS: &[(&str, &str)] = &[
    ("time", "-o --output"),
    ("exec", "-a"),
    ("xargs", "--process-slot-var"),
    ("env", "-u --unset -S --split-string -a --argv0 -P"),
];

pub(crate) fn launch(program: &str, words: &[Word]) -> Option<Launch> {
    let wrapper = WRAPPERS.iter().find(|wrapper| wrapper.program == program)?;
    if wrapper.subcommand.is_empty() {
        return wrapper.launch(words);
    }
    let (_, from_subcommand) = Wrapper { operands: 0, ..*wrapper }.own_arguments(words);
    let (subcommand, rest) = from_subcommand.split_first()?;
    let after = |markers: &str| rest.iter().position(|word| listed(markers, &word.text)).map(|at| &rest[at + 1..]);
    match program {
        "pnpm" | "yarn" | "bun" if listed(NODE_TOOLS, &subcommand.text) => wrapper.launch(from_subcommand),
        _ if !listed(wrapper.subcommand, &subcommand.text) => None,
        "go" if rest.first().is_some_and(|tool| listed("cover pprof vet trace nm objdump covdata", &tool.text)) => None,
        // These take any number of tools before the command.
        "mise" => wrapper.launch(after("--").unwrap_or(rest)),
        "nix" => wrapper.launch(after("-c --command")?),
        _ => wrapper.launch(rest),
    }
}

/// Whether an allow rule made of these words would let any command through.
pub fn is_bare_wrapper(program: &str, operands: &[&str]) -> bool {
    WRAPPERS.iter().filter(|wrapper| wrapper.program == program).any(|wrapper| match operands {
        [] => true,
        [subcommand] => listed(wrapper.subcommand, subcommand),
        _ => false,
    })
}

impl Wrapper {
    fn launch(&self, words: &[Word]) -> Option<Launch> {
        let (flags, mut rest) = self.own_arguments(words);
        let mut doubt = (!words[..words.len() - rest.len()].iter().all(Word::is_literal)).then_some(NOT_LITERAL);
        if self.trust == Trust::Inner && !flags.iter().all(|(name, _)| self.is_harmless(name)) {
            doubt = Some(UNKNOWN_FLAG);
        }
        let value = |names: &str| flags.iter().rfind(|(name, _)| listed(names, name)).map(|(_, value)| value.as_str());
        let script = match self.program {
            "env" => value("-S --split-string").map(|text| joined(&[&[Word::literal(text)], rest].concat())),
            "eval" | "watch" | "parallel" => Some(joined(rest)),
            "trap" => rest.first().cloned(),
            "ionice" => None,
            _ => value("-c --command").filter(|text| !text.is_empty()).map(Word::literal),
        };
        if let Some(script) = script {
            let launched = vec![Launched::Script(script)];
            return Some(Launch { trust: Trust::Both, launched, words: words.len(), doubt });
        }
        // env takes any word with an equals sign as an assignment.
        let assigns = |word: &&Word| word.assignment().is_some() || (self.program == "env" && word.text.contains('='));
        let assignments: Vec<Word> = rest.iter().take_while(assigns).cloned().collect();
        let launched_words = rest.len();
        rest = &rest[assignments.len()..];
        if rest.is_empty() {
            // In `nice -n $x`, the variable may hold the command too.
            return words.iter().any(|word| word.splits).then(hidden);
        }
        let mut words = rest.to_vec();
        if self.trust == Trust::Outer && words[0].is_literal() {
            // `npx vite@6` runs vite.
            let version = words[0].text.rfind('@').filter(|&at| at > 0 && !words[0].text[at..].contains('/'));
            words[0].text.truncate(version.unwrap_or(usize::MAX));
        }
        if self.program == "xargs" {
            match value("-I -J -i --replace") {
                Some(marker) => fill_in(&mut words, if marker.is_empty() { "{}" } else { marker }),
                None => words.push(Word::unknown()),
            }
            // A later -L or -n turns replacing off again.
            if value("-I -J -i --replace").is_some() && value("-L -n --max-args").is_some() {
                words.push(Word::unknown());
            }
        }
        let launched = vec![Launched::Command { assignments, words }];
        Some(Launch { trust: self.trust, launched, words: launched_words, doubt })
    }

    fn is_harmless(&self, flag: &str) -> bool {
        let niceness = self.program == "nice" && flag[1..].parse::<u8>().is_ok();
        (niceness || listed(self.switches, flag) || listed(self.valued, flag))
            && !UNSAFE_FLAGS.iter().any(|(program, flags)| *program == self.program && listed(flags, flag))
    }

    /// Its flags with their values, and the words after its own.
    fn own_arguments<'a>(&self, mut words: &'a [Word]) -> (Vec<(String, String)>, &'a [Word]) {
        let mut flags = Vec::new();
        let mut operands = self.operands;
        let mut ended = false;
        while let [word, rest @ ..] = words {
            let text = word.text.as_str();
            if ended || !text.starts_with('-') {
                let Some(fewer) = operands.checked_sub(1) else { break };
                (operands, words) = (fewer, rest);
                continue;
            }
            words = rest;
            let mut next_word = || words.split_off_first().map(|word| word.text.clone()).unwrap_or_default();
            if text == "--" {
                ended = true;
            } else if text.starts_with("--") || text == "-" {
                let abbreviates = |name: &str| text.len() > 2 && name.starts_with(text);
                flags.push(match text.split_once('=') {
                    Some((name, value)) => (name.to_owned(), value.to_owned()),
                    None if self.valued.split(' ').any(abbreviates) => (text.to_owned(), next_word()),
                    None => (text.to_owned(), String::new()),
                });
            } else {
                for (at, letter) in text.char_indices().skip(1) {
                    let name = format!("-{letter}");
                    let attached = &text[at + letter.len_utf8()..];
                    let valued = listed(self.valued, &name);
                    if valued || (self.program == "xargs" && letter == 'i') {
                        flags.push((
                            name,
                            if valued && attached.is_empty() { next_word() } else { attached.to_owned() },
                        ));
                        break;
                    }
                    flags.push((name, String::new()));
                }
            }
        }
        (flags, words)
    }
}
