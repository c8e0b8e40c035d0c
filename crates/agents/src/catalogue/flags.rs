//! Looking through the arguments that an agent is about to get.

use anyhow::{Result, bail};

pub const LEAVE_OUT: &str = "leave it out";
pub const USE_ONE_SHOT: &str = "give --one-shot to sayso, before \"--\"";
pub const USE_YOLO: &str = "give --yolo to sayso, before \"--\"";
pub const USE_DETACH: &str = "use \"sayso run -d\"";

/// Gives the value of the last flag with one of these names, which is empty if none follows.
pub fn value<'a>(args: &'a [String], names: &[&str]) -> Option<&'a str> {
    args.iter().enumerate().rev().find_map(|(at, arg)| match arg.split_once('=') {
        Some((flag, value)) => names.contains(&flag).then_some(value),
        None => names.contains(&arg.as_str()).then(|| args.get(at + 1).map_or("", String::as_str)),
    })
}

pub fn has(args: &[String], names: &[&str]) -> bool {
    value(args, names).is_some()
}

/// Fails if the arguments hold a flag that sayso cannot work with. `unsupported` pairs the names of such flags with
/// what to do instead.
pub fn refuse(label: &str, args: &[String], unsupported: &[(&[&str], &str)]) -> Result<()> {
    for (names, fix) in unsupported {
        if let Some(flag) = names.iter().find(|name| has(args, &[name])) {
            bail!("{label}'s own {flag} would cut sayso off from the session; {fix}");
        }
    }
    Ok(())
}

#[test]
fn the_last_flag_counts_in_either_spelling() {
    let args = ["--mode", "a", "-m=b=c", "--modest", "-y"].map(String::from);
    let found = [&["--mode"][..], &["--mode", "-m"], &["-y"], &["-z"]].map(|names| value(&args, names));
    assert_eq!(found, [Some("a"), Some("b=c"), Some(""), None]);
}
