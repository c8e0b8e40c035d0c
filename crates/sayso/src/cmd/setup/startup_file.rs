//! The lines that sayso keeps in a shell's startup file, each set between two marks.

use anyhow::{Result, bail};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    /// An alias or a function of the user's may carry flags that matter, so only a plain program gets an alias.
    pub fn aliases(self, agents: &[String]) -> String {
        let alias = |id: &String| match self {
            Self::Fish => format!("functions -q {id}; or alias {id} 'sayso {id}'"),
            Self::Bash | Self::Zsh => format!("case $(command -v {id}) in /*) alias {id}='sayso {id}' ;; esac"),
        };
        self.while_installed(agents.iter().map(alias))
    }

    pub fn completions(self) -> String {
        let lines: &[&str] = match self {
            Self::Bash => &["eval \"$(sayso completions bash)\""],
            Self::Zsh => &[
                "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }",
                "eval \"$(sayso completions zsh)\"",
            ],
            Self::Fish => &["sayso completions fish | source"],
        };
        self.while_installed(lines.iter().map(|&line| line.into()))
    }

    /// Without sayso on the PATH, the agents work as they did before.
    fn while_installed(self, lines: impl Iterator<Item = String>) -> String {
        let body: String = lines.map(|line| format!("    {line}\n")).collect();
        match self {
            Self::Fish => format!("if status is-interactive; and command -q sayso\n{body}end\n"),
            Self::Bash | Self::Zsh => format!("if command -v sayso >/dev/null; then\n{body}fi\n"),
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
