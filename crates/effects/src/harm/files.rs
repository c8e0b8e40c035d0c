//! What the everyday programs do to the files that they are given.

use super::{Act, Entering, Folders, Name, Put, Way, reader::Command};

/// The flags that take a value, for the programs here.
pub const VALUED: [(&str, &str); 5] = [
    ("cp mv ln", "--target-directory --suffix"),
    ("install", "-t --target-directory -m --mode -o --owner -g --group -S --suffix"),
    ("mkdir", "-m --mode"),
    ("truncate", "-s --size -r --reference"),
    ("shred", "-n --iterations -s --size --random-source"),
];

pub fn acts(command: &Command) -> Vec<Act> {
    let names = || command.names(&command.arguments.operands);
    let remove = |folders| Act::Remove { names: names(), folders };
    let only_grows = || command.value("-s --size").is_some_and(|size| size.text.starts_with(['+', '>', '%']));
    match command.program.as_str() {
        "rm" | "srm" if command.has("--recursive") => vec![remove(Folders::WithContent)],
        "rm" if command.has("-d --dir") => vec![remove(Folders::IfEmpty)],
        "rm" | "srm" | "unlink" => vec![remove(Folders::Kept)],
        "rmdir" => vec![remove(Folders::Only { with_parents: command.has("-p --parents") })],
        "shred" if command.has("-u --remove") => vec![Act::Overwrite(names()), remove(Folders::Kept)],
        "shred" => vec![Act::Overwrite(names())],
        "truncate" if !only_grows() => vec![Act::Overwrite(names())],
        "tee" | "sponge" if !command.has("-a --append") => vec![Act::Overwrite(names())],
        "dd" => {
            let operands = command.arguments.operands.iter();
            let outputs: Vec<_> = operands.filter_map(|it| Some(it.with_text(it.text.strip_prefix("of=")?))).collect();
            vec![Act::Overwrite(command.names(&outputs))]
        }
        "mkdir" => vec![Act::MakeFolders(names())],
        "install" if command.has("-d --directory") => vec![Act::MakeFolders(names())],
        "mv" => put(command, Way::Move, names(), true),
        "cp" | "install" => {
            let way = Way::Copy {
                is_deep: command.has("--recursive -a --archive"),
                unlinks: command.program == "install" || command.has("--remove-destination"),
                with_parents: command.has("--parents"),
            };
            put(command, way, names(), true)
        }
        "ln" => put(command, Way::Link { is_symbolic: command.has("--symbolic") }, names(), command.has("--force")),
        _ => Vec::new(),
    }
}

pub fn put(command: &Command, way: Way, mut sources: Vec<Name>, may_clobber: bool) -> Vec<Act> {
    let is_link = matches!(way, Way::Link { .. });
    let destination = match command.value("-t --target-directory") {
        Some(folder) => command.names(std::slice::from_ref(folder)).pop(),
        None if is_link && sources.len() == 1 => Some(Name::Literal(".".into())),
        // One word may become both a source and the destination.
        None if matches!(sources[..], [Name::Unknown(_)]) => sources.last().cloned(),
        None => sources.pop(),
    };
    let entering = match (command.has("-T --no-target-directory"), is_link && command.has("-n -h --no-dereference")) {
        (true, _) => Entering::Never,
        (false, true) => Entering::RealFolder,
        (false, false) => Entering::AnyFolder,
    };
    // Of `-n` and `-f`, the later one counts for `mv`.
    let last = command.arguments.flags.iter().rfind(|flag| sayso_shell::listed("-n --no-clobber --force", &flag.name));
    let refuses = !is_link && last.is_some_and(|flag| flag.name != "--force");
    let keeps = refuses
        || command.value("--update").is_some_and(|which| which.text.starts_with("none"))
        || (command.has("-b --backup") && command.value("--backup").is_none_or(|it| it.text == "numbered"));
    let clobbers = may_clobber && !keeps;
    destination.map(|destination| Act::Put(Put { way, sources, destination, entering, clobbers })).into_iter().collect()
}

/// Says whether the program asks, or compares dates, before it acts.
pub fn may_do_less(command: &Command) -> bool {
    match command.program.as_str() {
        "rm" => command.has("-i -I --interactive"),
        "cp" | "mv" | "ln" => command.has("-i --interactive -u --update"),
        "git" => command.has("--interactive --patch"),
        _ => false,
    }
}
