//! The lines that sayso keeps in a shell's startup file, each set between two marks.

use anyhow::{Result, bail};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

/// A login shell may read the file before its PATH is whole, so the lines also know the folder in which sayso lies.
pub struct Lines {
    pub shell: Shell,
    /// It is quoted for the shell.
    pub folder: String,
}

impl Lines {
    /// An alias or a function of the user's may carry flags that matter, so such a name is left alone.
    pub fn aliases(&self, agents: &[String]) -> String {
        let alias = |id: &String| match self.shell {
            Shell::Fish => format!("functions -q {id}; or alias {id} 'sayso {id}'"),
            Shell::Bash | Shell::Zsh => format!("case $(command -v {id}) in /* | '') alias {id}='sayso {id}' ;; esac"),
        };
        self.while_installed(agents.iter().map(alias))
    }

    pub fn completions(&self) -> String {
        let load = |shell| format!("eval \"$(PATH=$PATH:{} sayso completions {shell})\"", self.folder);
        let lines = match self.shell {
            Shell::Bash => vec![load("bash")],
            Shell::Zsh => {
                vec!["(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }".into(), load("zsh")]
            }
            Shell::Fish => vec!["sayso completions fish | source".into()],
        };
        self.while_installed(lines.into_iter())
    }

    /// Once sayso is removed, the agents work as they did before.
    fn while_installed(&self, lines: impl Iterator<Item = String>) -> String {
        let body: String = lines.map(|line| format!("    {line}\n")).collect();
        match self.shell {
            Shell::Fish => format!("if status is-interactive; and command -q sayso\n{body}end\n"),
            _ => format!("if command -v sayso >/dev/null || [ -x {}/sayso ]; then\n{body}fi\n", self.folder),
        }
    }
}

/// Gives the file's text with this block in it: where an earlier one stands, or else at the end.
pub fn with_block(text: &str, name: &str, body: &str) -> Result<String> {
    let [begin, end] = ["begin", "end"].map(|mark| format!("# sayso {name}: {mark}"));
    let (block, lines) = (format!("{begin}\n{body}{end}\n"), text.split_inclusive('\n').collect::<Vec<_>>());
    let places = |mark: &str| (0..lines.len()).filter(|&at| lines[at].trim() == mark).collect::<Vec<_>>();
    match (&places(&begin)[..], &places(&end)[..]) {
        ([], []) if text.is_empty() => Ok(block),
        ([], []) => Ok(format!("{text}{}\n{block}", if text.ends_with('\n') { "" } else { "\n" })),
        (&[first], &[last]) if first < last => Ok(lines[..first].concat() + &block + &lines[last + 1..].concat()),
        _ => bail!("it needs one \"{begin}\" and then one \"{end}\"; delete sayso's lines there, and run this again"),
    }
}

#[test]
fn a_block_is_added_once_and_the_lines_around_it_stay() {
    let added = with_block("export A=1", "x", "old\n").unwrap() + "export B=2\n";
    assert_eq!(with_block(&added, "x", "old\n").unwrap(), added);
    let replaced = "export A=1\n\n# sayso x: begin\nnew\n# sayso x: end\nexport B=2\n";
    assert_eq!(with_block(&added, "x", "new\n").unwrap(), replaced);
    for damaged in [added.replace("# sayso x: end\n", ""), added.repeat(2), "# sayso x: end\n# sayso x: begin".into()] {
        assert!(with_block(&damaged, "x", "new\n").is_err(), "{damaged}");
    }
}
